# While a statement waits for one row, a later row may change many times. It gets the last version.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_lock { SELECT id FROM account WHERE id = 1 FOR UPDATE; }
step a_commit { COMMIT; }

session b
step b_update { UPDATE account SET balance = balance + 1; }

session c
step c_double { UPDATE account SET balance = balance * 2 WHERE owner = 'cedar'; }
step c_move { UPDATE account SET id = id + 10 WHERE owner = 'cedar'; }
step c_delete { DELETE FROM account WHERE owner = 'cedar'; }
step c_insert { INSERT INTO account VALUES (3, 'cedar', 5); }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_lock b_update c_double c_double a_commit show
permutation a_lock b_update c_double c_move c_double c_move a_commit show
permutation a_lock b_update c_move c_insert a_commit show
permutation a_lock b_update c_double c_delete a_commit show
permutation a_lock b_update c_delete c_insert a_commit show
permutation a_lock b_update c_delete c_insert c_double a_commit show
