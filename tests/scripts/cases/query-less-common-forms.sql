-- Spellings that few applications use, but that some rely on.
CREATE TABLE t (id int PRIMARY KEY, a int, tags varchar(3)[]);
INSERT INTO t VALUES (1, 1, '{x,y}'), (2, NULL, NULL);
SELECT j.*, t.a FROM t JOIN t u USING (id) AS j ORDER BY j.id;
SELECT j.a FROM t JOIN t u USING (id) AS j;
SELECT FROM t JOIN t u USING (id) AS u;
SELECT * FROM ROWS FROM (json_to_recordset('[{"a":1},{"a":2}]') AS (a int), generate_series(1, 1));
SELECT (1, 2) <> ALL (SELECT id, a FROM t), (2, 2) <> ALL (SELECT id, a FROM t), (1, 1) <> ALL (SELECT id, a FROM t);
SELECT id, ROW(t.*) = ROW(1, 1, '{x,y}'::varchar[]), ROW(t.*) IS DISTINCT FROM ROW(t.*) FROM t ORDER BY id;
SELECT v.* FROM t, LATERAL (VALUES (t.*)) v ORDER BY 1;
SELECT * FROM (SELECT id FROM t ORDER BY id LIMIT 1) s LEFT JOIN t USING (id) FOR UPDATE OF s;
SELECT * FROM t LEFT JOIN (SELECT id FROM t LIMIT 1) s USING (id) FOR UPDATE OF s;
SELECT id FROM t ORDER BY id FETCH FIRST NULL ROWS WITH TIES;
SELECT tags[1], tags[1:1], ARRAY(SELECT tags[1] FROM t) FROM t \gdesc
-- Parameters
SELECT percentile_cont($1) WITHIN GROUP (ORDER BY a) FROM t \gdesc
SELECT percentile_disc('0.5') WITHIN GROUP (ORDER BY a) FROM t;
PREPARE p AS SELECT json_build_object('a', $1);
PREPARE p AS SELECT concat_ws($1, $2);
PREPARE p AS SELECT * FROM unnest($1);
PREPARE p AS SELECT $1::int, concat($1), format($2, 1);
-- RANGE frames whose edge lies outside the type
SELECT x, count(*) OVER (ORDER BY x RANGE BETWEEN '2 hours' PRECEDING AND '2 hours' FOLLOWING) FROM (VALUES (time '23:00'), ('00:30'), ('22:00')) v (x) ORDER BY x;
SELECT count(*) OVER (ORDER BY x RANGE BETWEEN 5 PRECEDING AND 5 FOLLOWING) FROM (VALUES (9223372036854775807), (-9223372036854775807)) v (x);
SELECT count(*) OVER (ORDER BY id RANGE 0.5 PRECEDING) FROM t;
SELECT count(*) OVER (ORDER BY current_date RANGE 1 PRECEDING) FROM t;
-- A long text is replaced in slices, and a match may lie across two.
SELECT n, md5(replace(repeat('a', n) || repeat('aab', 20000), 'aab', '-')), md5(replace(repeat('a', 50000 + n), 'aaa', 'ba')) FROM generate_series(0, 3) n;
SELECT pg_client_encoding(), current_query();
