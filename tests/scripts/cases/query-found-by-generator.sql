-- Differences that `npm run compare` has found, each reduced to its cause.
\set ECHO queries
CREATE TABLE t (id int PRIMARY KEY, v int);
INSERT INTO t VALUES (1, 10), (2, NULL);
SELECT (SELECT * FROM (SELECT max(id) FROM t) s), (SELECT s.* FROM (SELECT 1 AS one) s)::text;
