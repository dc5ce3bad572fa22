# A failed transaction gives up its locks at the error, before its client says ROLLBACK.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_update { UPDATE account SET balance = 0 WHERE id = 1; }
step a_fail { SELECT 1 / 0; }
step a_rollback { ROLLBACK; }

session b
step b_update { UPDATE account SET balance = balance + 1 WHERE id = 1 RETURNING balance; }
step b_lock_table { BEGIN; LOCK TABLE account; COMMIT; }

permutation a_update b_update a_fail a_rollback
permutation a_update b_lock_table a_fail a_rollback
