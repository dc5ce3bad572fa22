-- Clients read results by column name, so unnamed expressions get PostgreSQL's names and types.
\set ECHO queries
CREATE TABLE t (id int, "Mixed Case" varchar(5), code char(3));
INSERT INTO t VALUES (1, 'a', 'b');
SELECT id, t.id, public.t.id, id + 1, -id, (id), id::text, 1::text, 'a', NULL, true, CAST(1 AS bigint), 1::double precision, 'a'::varchar(2) FROM t;
SELECT length('a'), pg_catalog.upper('a'), upper('a')::varchar, CASE WHEN true THEN 1 END, CASE WHEN true THEN 1 ELSE id END, coalesce(1), nullif(1, 2), greatest(1), ARRAY[1] FROM t;
SELECT (SELECT id FROM t), (SELECT max(id) AS top FROM t), (SELECT 1), EXISTS (SELECT 1), 1 IN (SELECT 1), ARRAY(SELECT 1);
SELECT count(*), sum(id), sum(id) + 1, count(*)::int FROM t;
SELECT id AS "Quoted", id AS Folded, id bare, id AS select, id AS "with ""quote""", id AS id, id AS id FROM t;
SELECT *, t.*, 1 AS last FROM t;
SELECT * FROM t AS renamed (a, b);
SELECT * FROM (VALUES (1, 2)) AS v (first);
SELECT * FROM generate_series(1, 1), generate_series(2, 2) AS g, generate_series(3, 3) AS h (n);
SELECT current_user, current_database(), current_schema, current_timestamp, localtimestamp, current_date, now() \gdesc
SELECT *, "Mixed Case" || 'x', coalesce(code, code) AS kept, 'a' AS literal, NULL AS nothing FROM t \gdesc
SELECT FROM t;
VALUES (1, 'a'), (2, NULL);
TABLE t;
