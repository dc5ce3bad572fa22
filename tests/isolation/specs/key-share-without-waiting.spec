# NOWAIT and SKIP LOCKED concern the version that a statement sees. A key share lock passes an update
# of other columns, and then waits after all for whoever holds the version that this update made.

setup
{
  CREATE TABLE post (id int PRIMARY KEY, slug text UNIQUE, likes int);
  INSERT INTO post VALUES (1, 'one', 0);
}
teardown { DROP TABLE post; }

session a
setup { BEGIN; }
step like { UPDATE post SET likes = 1; }
step reslug { UPDATE post SET slug = 'uno'; }
step lock { SELECT FROM post FOR UPDATE; }
step lock_weakly { SELECT FROM post FOR NO KEY UPDATE; }
step delete { DELETE FROM post; }
step again { COMMIT; BEGIN; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session b
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1; }
step skip { SELECT * FROM post FOR KEY SHARE SKIP LOCKED; }
step nowait { SELECT * FROM post FOR KEY SHARE NOWAIT; }
step wait { SELECT * FROM post FOR KEY SHARE; }
step end { COMMIT; }

permutation like skip commit
permutation like lock skip commit
permutation like delete skip commit
permutation like delete nowait rollback
permutation like reslug skip commit
permutation lock like skip commit
permutation lock like wait commit
permutation like lock wait commit
permutation snapshot lock like wait commit end
permutation lock_weakly delete skip commit
permutation snapshot like again lock skip commit end
permutation snapshot reslug again lock skip commit end
