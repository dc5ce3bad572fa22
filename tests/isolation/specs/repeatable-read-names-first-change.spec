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
step save { SAVEPOINT s; }
step undo { ROLLBACK TO s; }
step commit { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM note; }
step write { UPDATE note SET body = 'mine'; }
step remove { DELETE FROM note; }
teardown { ROLLBACK; }

permutation update delete write
permutation update update delete insert remove
permutation delete insert update write
permutation delete insert delete write
permutation begin update delete write commit
permutation begin update update delete insert commit remove
permutation begin delete insert delete commit write
permutation begin save update undo delete commit write
