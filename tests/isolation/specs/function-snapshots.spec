# A stable function reads through its caller's snapshot, and so through no index that is newer than that.
# A volatile one sees what has been committed since.

setup
{
  CREATE TABLE stock (n int);
  INSERT INTO stock SELECT generate_series(1, 2000);
  ANALYZE stock;
  CREATE FUNCTION before(int) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM stock WHERE n = $1';
  CREATE FUNCTION after(int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM stock WHERE n = $1';
}
teardown { DROP FUNCTION before, after; DROP TABLE stock; }

session a
setup { SELECT pg_advisory_lock(1); }
step change { UPDATE stock SET n = 2 WHERE n = 1; }
step index { CREATE INDEX ON stock (n); }
step release { SELECT pg_advisory_unlock(1); }

session b
step repeatable { SET default_transaction_isolation = 'repeatable read'; }
step read { SELECT before(k), after(k) FROM (SELECT pg_advisory_xact_lock(1), generate_series(1, 2) AS k OFFSET 0) s; }
teardown { RESET default_transaction_isolation; }

permutation read change release
permutation read change index release
permutation repeatable read change index release
