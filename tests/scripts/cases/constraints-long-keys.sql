-- Keys as long as PostgreSQL allows, in the primary and a secondary index at once.
\set ECHO queries
\set VERBOSITY default
CREATE TABLE t (id text PRIMARY KEY, u text UNIQUE, s text);
CREATE INDEX ON t (s DESC);
INSERT INTO t SELECT repeat('k', 2600) || n, repeat('u', 2600) || n, repeat('s', 2600) || n % 2 FROM generate_series(1, 5) n;
SELECT right(id, 2) FROM t ORDER BY id DESC;
SELECT right(id, 2) FROM t WHERE u = repeat('u', 2600) || 3;
SELECT right(id, 2) FROM t WHERE s = repeat('s', 2600) || 1 ORDER BY id;
\set VERBOSITY sqlstate
INSERT INTO t VALUES ('new', repeat('u', 2600) || 3);
INSERT INTO t (id) SELECT string_agg(md5(n::text), '') FROM generate_series(1, 600) n;
UPDATE t SET s = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 600) n);
DELETE FROM t WHERE id > repeat('k', 2600) || 3;
SELECT count(*) FROM t;
