# A row that fails its recheck stays locked, as in PostgreSQL.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_update { UPDATE account SET balance = 0 WHERE id = 1; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_update { UPDATE account SET balance = 1 WHERE balance = 100; }
step b_commit { COMMIT; }

session c
step c_lock { SELECT id FROM account WHERE id = 1 FOR UPDATE NOWAIT; }

permutation a_update b_update a_commit c_lock b_commit c_lock
