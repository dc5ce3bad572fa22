# A READ COMMITTED waiter skips a row that was deleted, and goes on with the others.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_delete { DELETE FROM account WHERE id = 2; }
step a_update { UPDATE account SET balance = 0 WHERE id = 2; }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_update { UPDATE account SET balance = balance + 1 RETURNING *; }
step b_delete { DELETE FROM account WHERE id >= 2 RETURNING *; }
step b_lock { SELECT * FROM account ORDER BY id FOR UPDATE; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_delete b_update a_commit
permutation a_delete b_update a_rollback
permutation a_delete b_delete a_commit
permutation a_delete b_delete a_rollback
permutation a_delete b_lock a_commit
permutation a_delete b_lock a_rollback
permutation a_update b_update a_delete a_commit show
