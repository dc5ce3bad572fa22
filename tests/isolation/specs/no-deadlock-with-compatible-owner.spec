# A waiter does not wait for an owner whose mode is compatible, so this is no cycle.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_key_share { SELECT id FROM account WHERE id = 1 FOR KEY SHARE; }
step a_second { UPDATE account SET balance = balance + 1 WHERE id = 2; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_share { SELECT id FROM account WHERE id = 1 FOR SHARE; }
step b_commit { COMMIT; }

session c
setup { BEGIN; }
step c_second { UPDATE account SET balance = balance * 2 WHERE id = 2; }
step c_first { UPDATE account SET balance = 0 WHERE id = 1; }
step c_commit { COMMIT; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_key_share b_share c_second c_first a_second b_commit c_commit a_commit show
permutation a_key_share b_share c_second a_second c_first b_commit c_commit a_commit show
