# A row inserted under a deleted row's key is another row: a waiter for the old one skips it.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_replace { DELETE FROM account WHERE id = 1; INSERT INTO account VALUES (1, 'new', 5); }
step a_update { UPDATE account SET balance = 6 WHERE id = 1; }
step a_undo { ROLLBACK TO s; }
step a_save { SAVEPOINT s; }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_update { UPDATE account SET balance = balance + 1 WHERE id = 1 RETURNING *; }
step b_delete { DELETE FROM account WHERE id = 1 RETURNING *; }
step b_lock { SELECT * FROM account WHERE id = 1 FOR SHARE; }
step b_insert { INSERT INTO account VALUES (1, 'other', 9); }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_replace b_update a_commit show
permutation a_replace b_delete a_commit show
permutation a_replace b_lock a_commit show
permutation a_replace b_insert a_commit show
permutation a_replace b_update a_rollback show
permutation a_replace b_update a_update a_commit show
permutation a_save a_replace a_undo a_update b_update a_commit show
