# An upsert that waits for the row in its way keeps no lock on it if it has stopped conflicting.

setup
{
  CREATE TABLE counter (id int PRIMARY KEY, name text UNIQUE, hits int);
  INSERT INTO counter VALUES (1, 'home', 0);
}
teardown { DROP TABLE counter; }

session a
setup { BEGIN; }
step hit { UPDATE counter SET hits = hits + 1; }
step lock { SELECT FROM counter FOR UPDATE; }
step rename { UPDATE counter SET name = 'index'; }
step renumber { UPDATE counter SET id = 7; }
step replace { DELETE FROM counter; INSERT INTO counter VALUES (1, 'home', 50); }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step upsert { INSERT INTO counter VALUES (2, 'home', 1) ON CONFLICT (name) DO UPDATE SET hits = counter.hits + 1 RETURNING *; }
step b_commit { COMMIT; }

session c
step free { SELECT id FROM counter FOR UPDATE SKIP LOCKED; }

permutation hit upsert a_commit free b_commit
permutation rename upsert a_commit free b_commit
permutation lock upsert rename a_commit free b_commit
permutation renumber upsert a_commit free b_commit
permutation replace upsert a_commit free b_commit
