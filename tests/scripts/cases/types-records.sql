-- Rows as values: text, order and JSON.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
CREATE TABLE t (id int, name text, tags text[], at timestamp);
INSERT INTO t VALUES (1, 'a "b"', '{x,y}', '2024-01-02 03:04'), (2, '', NULL, NULL), (NULL, 'c\', '{}', NULL), (2, '', NULL, NULL);
SELECT t, t::text, ROW(id, ROW(name)), ARRAY[ROW(id, name)] FROM t ORDER BY t;
SELECT count(DISTINCT t), count(DISTINCT (id, 1)), array_agg(ROW(id) ORDER BY id) FROM t;
SELECT to_json(t), to_jsonb(t), row_to_json(t, true), row_to_json(ROW(id, 1.0)), json_build_object('t', t) FROM t WHERE id = 1;
SELECT json_agg(s), jsonb_agg(s), array_to_json(array_agg(s)), array_to_json(array_agg(s), true) FROM (SELECT id, name FROM t ORDER BY id) s;
SELECT a = b, a < b FROM (SELECT ROW(1, NULL::int) a, ROW(1, NULL::int) b) s;
SELECT a = b FROM (SELECT ROW(1) a, ROW(1.0) b) s;
SELECT a = b FROM (SELECT ROW(1) a, ROW(1, 2) b) s;
SELECT ROW(), ROW(NULL), pg_typeof(ROW(1));
SELECT '(1)'::record;
