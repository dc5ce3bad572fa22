# A writer waits for every sharer, and the sharers behind a writer are granted together.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_share { SELECT balance FROM account WHERE id = 1 FOR SHARE; }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_share { SELECT balance FROM account WHERE id = 1 FOR SHARE; }
step b_rollback { ROLLBACK; }
step b_commit { COMMIT; }

session c
setup { BEGIN; }
step c_update { UPDATE account SET balance = 0 WHERE id = 1; }
step c_rollback { ROLLBACK; }
step c_commit { COMMIT; }

permutation a_share b_share c_update a_commit b_commit c_commit
permutation a_share b_share c_update b_rollback a_rollback c_commit
permutation c_update a_share b_share c_commit a_commit b_commit
permutation c_update a_share b_share c_rollback a_commit b_commit
