-- CASE and its relatives find a common type and evaluate only what they need.
\set ECHO queries
CREATE TABLE n (i int);
INSERT INTO n VALUES (0), (2), (NULL);
SELECT i, CASE WHEN i = 0 THEN NULL ELSE 10 / i END AS safe, CASE i WHEN 0 THEN 'zero' WHEN NULL THEN 'null' ELSE 'other' END AS simple, CASE WHEN i > 0 THEN 'yes' END AS no_else FROM n ORDER BY i;
SELECT i, coalesce(i, NULL, -1), nullif(i, 0), greatest(i, 1, NULL), least(i, 1, NULL), coalesce(i, 1 / i) FROM n ORDER BY i;
SELECT pg_typeof(CASE WHEN true THEN 1 ELSE 2::bigint END) AS a, pg_typeof(coalesce(1, 2.5)) AS b, pg_typeof(coalesce(NULL, NULL)) AS c, pg_typeof(greatest(1, 2::float8)) AS d, pg_typeof(nullif(1, 2::bigint)) AS e;
SELECT CASE WHEN false THEN 1 / 0 ELSE 7 END AS skipped, coalesce(1, 1 / 0) AS first;
SELECT CASE WHEN true THEN 1 ELSE true END;
SELECT CASE WHEN true THEN 1 ELSE 'one' END;
SELECT CASE WHEN 1 THEN 1 END;
CREATE SEQUENCE counter;
SELECT CASE nextval('counter') WHEN 3 THEN 'c' WHEN 2 THEN 'b' WHEN 1 THEN 'a' END AS once, nullif(nextval('counter'), 0) AS twice;
