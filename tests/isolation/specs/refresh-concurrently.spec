# Readers go on during a concurrent refresh, and wait for a plain one.
setup
{
  CREATE TABLE source AS SELECT 1 AS n;
  CREATE MATERIALIZED VIEW kept AS TABLE source;
  CREATE UNIQUE INDEX ON kept (n);
  INSERT INTO source VALUES (2);
}
teardown { DROP TABLE source CASCADE; }

session refresher
setup { BEGIN; }
step gently { REFRESH MATERIALIZED VIEW CONCURRENTLY kept; }
step plainly { REFRESH MATERIALIZED VIEW kept; }
step commit { COMMIT; }

session reader
step read { SELECT * FROM kept ORDER BY n; }

permutation gently read commit read
permutation plainly read commit
