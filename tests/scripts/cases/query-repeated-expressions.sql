-- ORMs repeat an item of the select list in GROUP BY or ORDER BY. Both then mean one value.
CREATE TABLE t (id int PRIMARY KEY, a int, tags text[]);
INSERT INTO t VALUES (1, 1, '{x,y}'), (2, 1, '{x}'), (3, 2, '{}');
SELECT (SELECT id % 2), count(*) FROM t GROUP BY (SELECT id % 2) ORDER BY 1;
SELECT (SELECT id % 3), count(*) FROM t GROUP BY (SELECT id % 2) ORDER BY 1;
SELECT (SELECT id % 3), count(*) FROM t GROUP BY (SELECT id % 3) ORDER BY 1;
SELECT id IN (SELECT 1), count(*) FROM t GROUP BY id IN (SELECT 1) ORDER BY 1;
SELECT NOT EXISTS (SELECT FROM t u WHERE u.a IN (t.id, 9)), count(*) FROM t GROUP BY EXISTS (SELECT FROM t u WHERE u.a IN (t.id, 9)) ORDER BY 1;
SELECT DISTINCT (SELECT a) FROM t ORDER BY (SELECT a) DESC;
SELECT id, (SELECT id * 1) FROM t ORDER BY (SELECT id * 1);
SELECT id, (SELECT id * 1) FROM t ORDER BY (SELECT id * 0), id DESC;
SELECT id, (SELECT id % 2) FROM t ORDER BY (SELECT id % 2), id;
SELECT id, (SELECT id % 2) FROM t ORDER BY (SELECT id % 3), id;
SELECT unnest(tags), count(*) FROM t GROUP BY unnest(tags) ORDER BY 1;
SELECT DISTINCT unnest(tags) FROM t ORDER BY unnest(tags) DESC;
SELECT generate_series(1, 2), generate_series(1, 2);
SELECT generate_series(1, 2), generate_series(1, 3);
SELECT DISTINCT array_agg(id ORDER BY id) FROM t GROUP BY a ORDER BY array_agg(id ORDER BY id);
SELECT array_agg(id ORDER BY id), array_agg(id ORDER BY id DESC) FROM t;
SELECT array_agg(DISTINCT id::text ORDER BY id) FROM t;
SELECT DISTINCT rank() OVER (ORDER BY a) FROM t ORDER BY rank() OVER (ORDER BY a) DESC;
-- An aggregate belongs to the query whose columns it reads, in FILTER and ORDER BY too.
SELECT a, (SELECT count(*) FILTER (WHERE t.id > 1)) FROM t GROUP BY a ORDER BY a;
SELECT (SELECT array_agg(t.id ORDER BY t.id DESC)) FROM t;
SELECT (SELECT sum(t.id) FILTER (WHERE u.a = 1) FROM t u) FROM t ORDER BY id;
-- Rows that OFFSET skips have their effects.
CREATE SEQUENCE s;
SELECT nextval('s') FROM generate_series(1, 5) OFFSET 3;
SELECT id, nextval('s') FROM t ORDER BY id DESC LIMIT 1 OFFSET 1;
SELECT nextval('s');
