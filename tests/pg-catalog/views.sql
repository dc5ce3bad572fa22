-- Views of every form. The dump test compares their rows after a restore.
CREATE EXTENSION citext;
CREATE SCHEMA audit;
CREATE TYPE pair AS (n int, word citext);
CREATE TABLE a (id int PRIMARY KEY, name citext, code text COLLATE "C", n int, list int[], doc jsonb DEFAULT 'true', p pair);
CREATE TABLE b (id int, name citext, m numeric);
CREATE TABLE audit.a (id int, "odd ""one""" text);
INSERT INTO a VALUES (1, 'Ann', 'x', 1, '{1,2}', '{"k": [1]}', '(1,One)'), (2, 'bob', 'y', 1, '{3}', '{}', '(2,)'), (3, NULL, NULL, 2, NULL, NULL, NULL);
INSERT INTO b VALUES (1, 'ANN', 1.5), (2, 'Cy', 2), (4, 'BOB', NULL);
INSERT INTO audit.a VALUES (1, 'q');

CREATE VIEW by_key AS SELECT id, code, upper(code), name::text COLLATE "POSIX" AS posix, (SELECT max(code) FROM a) FROM a GROUP BY id;
CREATE VIEW by_key_too AS SELECT a.id, a.n, k.code, min(s.code) FROM a, by_key k, (SELECT code FROM a UNION SELECT 'z') s GROUP BY a.id, k.code;
CREATE VIEW caseless AS
  SELECT id, name IN ('ANN', 'x') AS listed, name BETWEEN 'BOA' AND 'BOC' AS within, name LIKE 'a%' AS alike,
    CASE name WHEN 'BOB' THEN 1 END AS chosen, name IN (SELECT name FROM b) AS found, nullif(name, 'ANN') AS but,
    name IS DISTINCT FROM 'BOB' AS other, (id, code) IN (SELECT id, 'x' FROM b) AS paired,
    (id, '2') < (SELECT id, m FROM b WHERE id = 2) AS less, sum(n) OVER (ORDER BY id ROWS 1 PRECEDING)
  FROM a;
CREATE VIEW caseless_join AS SELECT name::text, m FROM a JOIN b USING (name);
CREATE VIEW natural_join AS SELECT id, n, m FROM a NATURAL FULL JOIN (SELECT id, m FROM b) s NATURAL LEFT JOIN (SELECT 1 AS one) o;
CREATE VIEW aliased_join AS SELECT j.x, j.m, u.id FROM (a JOIN b USING (id)) j (x), a c JOIN b d USING (id) AS u;
CREATE VIEW namesakes AS SELECT public.a.id, audit.a."odd ""one""" FROM a, audit.a;
CREATE VIEW hidden_table AS WITH b AS (SELECT id + 10 AS id FROM b), a AS (TABLE b) SELECT a.id, c.n FROM a, public.a c;
CREATE VIEW windows AS
  SELECT rank() OVER w, sum(id) FILTER (WHERE id > 1) OVER (w RANGE BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE TIES) AS ranged,
    count(*) OVER (PARTITION BY n ORDER BY id USING > GROUPS BETWEEN CURRENT ROW AND 1 + 1 FOLLOWING EXCLUDE CURRENT ROW)
  FROM a WINDOW w AS (ORDER BY n);
CREATE VIEW sets AS
  SELECT n, code, GROUPING(n, code), percentile_cont(0.5) WITHIN GROUP (ORDER BY id DESC), mode() WITHIN GROUP (ORDER BY id)
  FROM a GROUP BY DISTINCT ROLLUP (n, (code, id)), GROUPING SETS ((), n, CUBE (code));
CREATE VIEW constants AS SELECT 1 AS one, true AS yes, 'x' AS x, count(*) FROM a GROUP BY 1, 2, 3 ORDER BY 1, 2;
CREATE VIEW listed (k, v) AS VALUES (1, NULL), ('2', 'b') ORDER BY 1 DESC LIMIT 1;
CREATE VIEW combined AS (SELECT NULL AS v, 'x' AS w UNION SELECT 1, NULL) EXCEPT ALL (VALUES (2.5, 'y') LIMIT 1) ORDER BY v FETCH FIRST 2 ROWS WITH TIES;
CREATE VIEW locked AS SELECT a.id FROM a, b WHERE a.id = b.id FOR NO KEY UPDATE OF a SKIP LOCKED;
CREATE VIEW whole_rows AS
  SELECT to_json(a)::text AS own, to_json(s.*)::text AS sub, b IS NULL AS lone, ROW(b.*, s)::text AS spread, (a.p).*, (b).m, a.p IS NOT NULL AS filled,
    (coalesce(b, NULL)).m AS maybe
  FROM a LEFT JOIN b USING (id), (SELECT 1, 2) s;
CREATE VIEW functions AS
  SELECT * FROM ROWS FROM (generate_series(1, 2), json_to_record('{"a": 1}') AS (a int)) WITH ORDINALITY,
    unnest(ARRAY[1], ARRAY['x']) u (k, l), jsonb_to_recordset('[{"z": "1"}]') r (z varchar(3)), coalesce(1, 2), CAST(1 + 1 AS text) t, point('(1,2)') p;
CREATE VIEW odds AS
  SELECT list[1:], doc['k'][0], concat(VARIADIC list), make_interval(days => n), ('abc'::name)[1], (jsonb_each(doc)).key,
    (SELECT 2) BETWEEN SYMMETRIC n AND id AS among, (id, n) < (2, 2) AS below, code SIMILAR TO 'x|z' AS similar, 'pair'::regtype AS type
  FROM a;
CREATE VIEW outer_aggregate AS SELECT (SELECT max(a.id) + count(*) FROM b), s.id FROM a, LATERAL (SELECT id) s GROUP BY s.id;
CREATE RECURSIVE VIEW counting (n) AS SELECT 1 UNION ALL SELECT n + 1 FROM counting WHERE n < 3;

-- What the views above knew of their tables changes.
CREATE TABLE c (id int, x int);
CREATE TABLE d (id int, y int);
INSERT INTO c VALUES (1, 2);
INSERT INTO d VALUES (1, 2);
CREATE VIEW renamed_using AS SELECT * FROM c JOIN d USING (id) JOIN (SELECT 2 AS y) e USING (y);
CREATE VIEW renamed_alias AS SELECT j.*, to_json(k)::text FROM (c CROSS JOIN d) j (p, q, r), c k;
ALTER TABLE d RENAME id TO key;
ALTER TABLE c ADD y int;

-- An alias hides the function's name, which its parameter is otherwise printed under.
CREATE FUNCTION named(id int) RETURNS bigint RETURN (SELECT count(*) FROM a named WHERE named.id = $1);
CREATE VIEW calling AS SELECT named(1);

CREATE VIEW negated AS SELECT -1::int AS one, -(-1.5::numeric) AS twice, -1e6::numeric AS million;
CREATE VIEW merged_behind_alias AS
  SELECT j.id, k.p FROM (c FULL JOIN (SELECT 2 AS id) e USING (id)) j
  LEFT JOIN (c LEFT JOIN (SELECT 1::bigint AS id) f USING (id)) k (p) ON j.id = k.p;
