# A statement that fails on NOWAIT keeps none of the locks that it took before.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_lock { SELECT id FROM account WHERE id = 3 FOR SHARE; }
step a_commit { COMMIT; }

session b
step b_begin { BEGIN; }
step b_lock_all { SELECT id FROM account ORDER BY id FOR UPDATE NOWAIT; }
step b_rollback { ROLLBACK; }

session c
step c_free { SELECT id FROM account ORDER BY id FOR UPDATE SKIP LOCKED; }
step c_sharable { SELECT id FROM account ORDER BY id FOR SHARE SKIP LOCKED; }

permutation a_lock b_begin b_lock_all c_free c_sharable b_rollback a_commit
