-- GROUPING SETS, ROLLUP, CUBE and GROUPING.
\set ECHO queries
CREATE TABLE t (id int PRIMARY KEY, a text, b int, v numeric(4, 1));
SELECT a, count(*), sum(v), array_agg(b) FROM t GROUP BY GROUPING SETS ((a), (), ());
SELECT a, b, count(*) FROM t GROUP BY GROUPING SETS (a, b);
INSERT INTO t VALUES (1, 'x', 1, 1), (2, 'x', 2, 2), (3, 'y', 1, 4), (4, NULL, NULL, 8), (5, 'x', 1, NULL);
SELECT a, b, grouping(a, b), count(*), count(v), sum(v) FROM t GROUP BY ROLLUP (a, b) ORDER BY 3, 1, 2;
SELECT a, b, count(DISTINCT v), array_agg(v ORDER BY id), count(*) FILTER (WHERE v IS NULL), sum(b) FROM t GROUP BY CUBE (a, b) ORDER BY grouping(b, a), a, b;
SELECT a, b % 2 AS odd, count(*) FROM t GROUP BY a, ROLLUP (odd) HAVING a = 'x' OR grouping(b % 2) = 1 ORDER BY 1, 2, 3;
SELECT a, count(*) FROM t GROUP BY ROLLUP (a) HAVING a IS NULL ORDER BY 2;
SELECT * FROM (SELECT a, b, max(v) FROM t GROUP BY GROUPING SETS ((a, b), ROLLUP (a), b)) s WHERE b IS NULL ORDER BY 1, 3;
SELECT a, count(*) FROM t GROUP BY DISTINCT ROLLUP (a), ROLLUP (a) ORDER BY 1, 2;
SELECT a, b, count(*) FROM t GROUP BY ROLLUP ((a, b)) ORDER BY 1, 2, 3;
SELECT coalesce(a, '-'), rank() OVER (PARTITION BY grouping(a) ORDER BY sum(v)) FROM t GROUP BY ROLLUP (a) ORDER BY 2, 1;
SELECT DISTINCT grouping(a) FROM t GROUP BY ROLLUP (a) ORDER BY grouping(a);
SELECT grouping(a), a FROM t GROUP BY a ORDER BY a;
SELECT id, (SELECT max(n) FROM (SELECT count(*) n FROM t i WHERE i.id < t.id GROUP BY ROLLUP (i.a)) s) FROM t ORDER BY id;
SELECT count(DISTINCT s) FROM (SELECT sum(random()) s FROM generate_series(1, 1) i GROUP BY ROLLUP (i)) q;
SELECT b FROM t GROUP BY ROLLUP (a);
SELECT a FROM t GROUP BY ROLLUP (id);
SELECT grouping(b) FROM t GROUP BY ROLLUP (a);
SELECT grouping(a) FROM t;
SELECT a FROM t WHERE grouping(a) = 0 GROUP BY a;
SELECT sum(grouping(a)) FROM t GROUP BY a;
SELECT grouping(a) FROM t GROUP BY a, 1;
SELECT 1 FROM t GROUP BY CUBE (a, a, a, a, a, a, a), CUBE (b, b, b, b, b, b, b);
