# A FOR KEY SHARE lock lets plain updates pass and still guards the row's later versions.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_key_share { SELECT * FROM account WHERE id = 1 FOR KEY SHARE; }
step a_commit { COMMIT; }

session b
step b_begin { BEGIN; }
step b_update { UPDATE account SET balance = balance + 1 WHERE id = 1; }
step b_rollback { ROLLBACK; }
step b_commit { COMMIT; }

session c
step c_delete { DELETE FROM account WHERE id = 1 RETURNING *; }
step c_move { UPDATE account SET id = 9 WHERE id = 1 RETURNING *; }

permutation a_key_share b_update b_update c_delete a_commit
permutation a_key_share b_update b_update c_move a_commit
permutation b_begin b_update a_key_share b_commit c_delete a_commit
permutation b_begin b_update a_key_share b_rollback c_delete a_commit
