# Two transactions take two rows in opposite orders. One fails and the other goes on.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_first { UPDATE account SET balance = balance + 1 WHERE id = 1; }
step a_second { UPDATE account SET balance = balance + 1 WHERE id = 2; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_first { UPDATE account SET balance = balance + 10 WHERE id = 2; }
step b_second { UPDATE account SET balance = balance + 10 WHERE id = 1; }
step b_undo { ROLLBACK TO s; }
step b_save { SAVEPOINT s; }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_first b_first a_second b_second a_commit b_commit show
permutation a_first b_first b_second a_second a_commit b_commit show
permutation a_first b_save b_first a_second b_second b_undo a_commit b_second b_commit show
