# A serialization failure names what happened to the version that the transaction sees.

setup
{
  CREATE TABLE note (id int PRIMARY KEY, body text);
  INSERT INTO note VALUES (1, 'first');
}
teardown { DROP TABLE note; }

session a
step begin { BEGIN; }
step update { UPDATE note SET body = 'second'; }
step delete { DELETE FROM note; }
step insert { INSERT INTO note VALUES (1, 'other'); }
step lock { SELECT FROM note FOR UPDATE; }
step move_other { INSERT INTO note VALUES (2); UPDATE note SET id = 3 WHERE id = 2; }
step save { SAVEPOINT s; }
step undo { ROLLBACK TO s; }
step commit { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM note; }
step write { UPDATE note SET body = 'mine'; }
step remove { DELETE FROM note; }
step upsert { INSERT INTO note VALUES (1) ON CONFLICT (id) DO UPDATE SET body = 'mine'; }
teardown { ROLLBACK; }

permutation update delete write
permutation update update delete insert remove
permutation delete insert update write
permutation delete insert delete write
permutation begin update delete write commit
permutation begin update update delete insert commit remove
permutation begin delete insert delete commit write
permutation begin move_other update delete commit write
permutation begin lock upsert delete commit
permutation begin lock upsert delete insert commit
permutation begin save update undo delete commit write
