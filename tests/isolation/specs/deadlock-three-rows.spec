# A cycle of three costs one transaction. A bystander who waits for a member is left alone.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_first { UPDATE account SET balance = balance + 1 WHERE id = 1; SELECT pg_advisory_xact_lock(1); }
step a_second { UPDATE account SET balance = balance + 1 WHERE id = 2; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_first { UPDATE account SET balance = balance + 10 WHERE id = 2; }
step b_second { UPDATE account SET balance = balance + 10 WHERE id = 3; }
step b_commit { COMMIT; }

session c
setup { BEGIN; }
step c_first { UPDATE account SET balance = balance + 50 WHERE id = 3; }
step c_second { UPDATE account SET balance = balance + 50 WHERE id = 1; }
step c_rollback { ROLLBACK; }

session d
setup { BEGIN; }
step d_wait { SELECT pg_advisory_xact_lock(1); }
step d_commit { COMMIT; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_first b_first c_first d_wait a_second b_second c_second c_rollback b_commit a_commit
  d_commit show
