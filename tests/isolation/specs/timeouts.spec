# lock_timeout and statement_timeout end each kind of wait. (*) keeps the output the same whether or
# not the tester saw the step waiting.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_row { UPDATE account SET balance = 0 WHERE id = 1; }
step a_key { INSERT INTO account VALUES (4, 'dogwood', 0); }
step a_table { LOCK TABLE account; }
step a_advisory { SELECT pg_advisory_xact_lock(1); }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_row { SET LOCAL lock_timeout = '10ms'; DELETE FROM account; }
step b_key { SET LOCAL lock_timeout = '10ms'; INSERT INTO account VALUES (4, 'elm', 0); }
step b_advisory { SET LOCAL lock_timeout = '10ms'; SELECT pg_advisory_xact_lock(1); }
step b_statement { SET LOCAL statement_timeout = '50ms'; DELETE FROM account; }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_row b_row(*) b_commit a_commit show
permutation a_table b_row(*) b_commit a_commit show
permutation a_key b_key(*) b_commit a_commit show
permutation a_advisory b_advisory(*) b_commit a_commit show
permutation a_row b_statement(*) b_commit a_commit show
