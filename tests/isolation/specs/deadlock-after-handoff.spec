# The cycle runs through a lock that changed owner while one member was waiting for it.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_first { SELECT id FROM account WHERE id = 1 FOR UPDATE; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_first { SELECT id FROM account WHERE id = 1 FOR UPDATE; }
step b_second { SELECT id FROM account WHERE id = 2 FOR UPDATE; }
step b_rollback { ROLLBACK; }

session c
setup { BEGIN; }
step c_first { SELECT id FROM account WHERE id = 1 FOR UPDATE; }
step c_second { SELECT id FROM account WHERE id = 2 FOR UPDATE; }
step c_commit { COMMIT; }

permutation a_first c_second b_first c_first a_commit b_second b_rollback c_commit
