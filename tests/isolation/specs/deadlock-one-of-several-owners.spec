# A cycle through any one owner of a shared lock is a deadlock.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_share { SELECT id FROM account WHERE id = 1 FOR SHARE; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_share { SELECT id FROM account WHERE id = 1 FOR SHARE; }
step b_second { UPDATE account SET balance = 0 WHERE id = 2; }
step b_rollback { ROLLBACK; }

session c
setup { BEGIN; }
step c_second { UPDATE account SET balance = 1 WHERE id = 2; }
step c_first { UPDATE account SET balance = 1 WHERE id = 1; }
step c_commit { COMMIT; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation b_share a_share c_second c_first b_second b_rollback a_commit c_commit show
