# A cursor keeps the snapshot of its DECLARE, and locks each row when it is fetched.

setup
{
  CREATE TABLE task (id int PRIMARY KEY, state text);
  INSERT INTO task VALUES (1, 'new'), (2, 'new'), (3, 'new');
}
teardown { DROP TABLE task; }

session a
setup { BEGIN; }
step declare { DECLARE c CURSOR FOR SELECT * FROM task WHERE state LIKE 'new%' ORDER BY id FOR UPDATE; }
step declare_plain { DECLARE c CURSOR FOR SELECT * FROM task ORDER BY id; }
step declare_held { DECLARE c CURSOR WITH HOLD FOR SELECT * FROM task FOR UPDATE; }
step declare_scroll { DECLARE c SCROLL CURSOR FOR SELECT * FROM task FOR SHARE; }
step fetch { FETCH c; }
step own_update { UPDATE task SET state = 'newest' WHERE id = 2; }
step save { SAVEPOINT s; }
step undo { ROLLBACK TO s; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step edit { UPDATE task SET state = 'newer' WHERE id = 2; }
step finish { UPDATE task SET state = 'done' WHERE id = 2; }
step free { SELECT id FROM task ORDER BY id FOR UPDATE SKIP LOCKED; }
step b_commit { COMMIT; }

permutation declare fetch free b_commit a_commit
permutation declare fetch edit fetch b_commit a_commit
permutation declare finish b_commit fetch fetch a_commit
permutation declare own_update fetch fetch a_commit b_commit
permutation declare save fetch undo free b_commit fetch a_commit
permutation declare_plain finish b_commit fetch fetch a_commit
permutation declare_held free a_commit b_commit
permutation declare_scroll free a_commit b_commit
