# An old snapshot finds the old rows through an index whose entries have since moved.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
  CREATE INDEX ON account (balance);
  CREATE UNIQUE INDEX ON account (owner);
}
teardown { DROP TABLE account; }

session a
step a_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step a_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_by_balance { SELECT * FROM account WHERE balance BETWEEN 100 AND 250 ORDER BY balance DESC; }
step a_by_owner { SELECT * FROM account WHERE owner = 'ash'; }
step a_write { INSERT INTO account VALUES (5, 'elm', 120); }
step a_commit { COMMIT; }

session b
step b_change { UPDATE account SET balance = 400 - balance, owner = upper(owner); DELETE FROM account WHERE id = 2; INSERT INTO account VALUES (4, 'ash', 150); }

permutation a_read_committed a_by_balance b_change a_write a_by_balance a_by_owner a_commit
permutation a_repeatable_read a_by_balance b_change a_write a_by_balance a_by_owner a_commit
