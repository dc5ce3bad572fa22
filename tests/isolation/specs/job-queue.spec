# Workers that use SKIP LOCKED take different jobs, and a job that is given back is taken again.

setup
{
  CREATE TABLE job (id int PRIMARY KEY, priority int, worker text);
  INSERT INTO job VALUES (1, 2, NULL), (2, 1, NULL);
}
teardown { DROP TABLE job; }

session a
setup { BEGIN; }
step a_take { UPDATE job SET worker = 'a' WHERE id = (SELECT id FROM job WHERE worker IS NULL ORDER BY priority LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id; }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_take { DELETE FROM job WHERE id IN (SELECT id FROM job WHERE worker IS NULL ORDER BY priority LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id; }
step b_commit { COMMIT; }

session c
setup { BEGIN; }
step c_take { WITH next AS (SELECT id FROM job WHERE worker IS NULL ORDER BY priority LIMIT 1 FOR UPDATE SKIP LOCKED) UPDATE job SET worker = 'c' FROM next WHERE job.id = next.id RETURNING job.id; }
step c_commit { COMMIT; }

session observer
step show { SELECT * FROM job ORDER BY id; }

permutation a_take b_take c_take a_commit c_take b_commit c_commit show
permutation a_take b_take c_take a_rollback c_take b_commit c_commit show
