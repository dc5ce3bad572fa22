# A READ COMMITTED waiter follows a row whose primary key changed.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_move { UPDATE account SET id = 7, balance = 700 WHERE id = 1; }
step a_move_again { UPDATE account SET id = 0 WHERE id = 7; }
step a_move_back { UPDATE account SET id = 1 WHERE id = 7; }
step a_delete_moved { DELETE FROM account WHERE id = 7; }
step a_reuse_key { INSERT INTO account VALUES (1, 'ash', 5); }
step a_shift { UPDATE account SET id = 4 WHERE id = 3; UPDATE account SET id = 3 WHERE id = 2; UPDATE account SET id = 2 WHERE id = 1; }
step a_commit { COMMIT; }

session b
step b_by_owner { UPDATE account SET balance = balance + 1 WHERE owner = 'ash' RETURNING *; }
step b_by_key { UPDATE account SET balance = balance + 1 WHERE id = 1 RETURNING *; }
step b_delete { DELETE FROM account WHERE owner = 'ash' RETURNING *; }
step b_lock { SELECT * FROM account WHERE owner = 'ash' FOR UPDATE; }
step b_all { UPDATE account SET balance = balance + 1; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_move b_by_owner a_commit show
permutation a_move b_by_key a_commit show
permutation a_move b_delete a_commit show
permutation a_move b_lock a_commit show
permutation a_move b_by_owner a_move_again a_commit show
permutation a_move b_by_owner a_move_back a_commit show
permutation a_move b_by_owner a_delete_moved a_commit show
permutation a_move b_by_owner a_reuse_key a_commit show
permutation a_move b_by_key a_move_back a_commit show
permutation a_move b_by_key a_reuse_key a_commit show
permutation a_shift b_all a_commit show
