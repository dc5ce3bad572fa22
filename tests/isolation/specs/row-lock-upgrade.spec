# An upgrade waits for the other owners only: not for itself, and not for the queue.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_key_share { SELECT id FROM account WHERE id = 1 FOR KEY SHARE; }
step a_share { SELECT id FROM account WHERE id = 1 FOR SHARE; }
step a_update { UPDATE account SET balance = balance + 1 WHERE id = 1; }
step a_delete { DELETE FROM account WHERE id = 1; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_share { SELECT id FROM account WHERE id = 1 FOR SHARE; }
step b_commit { COMMIT; }

session c
setup { BEGIN; }
step c_update { UPDATE account SET balance = balance * 2 WHERE id = 1 RETURNING balance; }
step c_commit { COMMIT; }

permutation a_key_share a_share a_update a_delete a_share a_commit b_commit c_commit
permutation a_share b_share a_update b_commit a_commit c_commit
permutation a_share c_update a_update a_commit b_commit c_commit
permutation a_share b_share c_update a_update b_commit a_commit c_commit
permutation a_update a_key_share c_update a_commit b_commit c_commit
