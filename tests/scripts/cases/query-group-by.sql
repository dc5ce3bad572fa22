-- GROUP BY takes columns, expressions, output names and positions.
\set ECHO queries
CREATE TABLE t (id int PRIMARY KEY, a int, b text);
INSERT INTO t VALUES (1, 1, 'x'), (2, 1, 'X'), (3, 2, 'x'), (4, NULL, NULL), (5, NULL, NULL), (6, 3, 'y');
SELECT a, b, count(*) FROM t GROUP BY a, b ORDER BY a, b;
SELECT upper(b), count(*) FROM t GROUP BY upper(b) ORDER BY upper(b);
SELECT a % 2 + 10 AS parity, count(*) FROM t GROUP BY a % 2 ORDER BY 1;
SELECT lower(b) AS name, sum(a) FROM t GROUP BY name ORDER BY name;
SELECT lower(b) AS b, count(*) FROM t GROUP BY b ORDER BY 1, 2;
SELECT a IS NULL, count(*) FROM t GROUP BY 1 ORDER BY 2 DESC;
SELECT count(*) FROM t GROUP BY a ORDER BY a DESC;
SELECT t.a FROM t GROUP BY a, a HAVING max(id) > 2 AND a <> 3 ORDER BY sum(id);
SELECT id, b FROM t GROUP BY id HAVING a = 1 ORDER BY id;
SELECT count(*) FROM t WHERE false GROUP BY a;
SELECT 'k' AS k, count(*) FROM t WHERE false GROUP BY 1;
SELECT DISTINCT count(*) FROM t GROUP BY a ORDER BY 1;
SELECT a + 1 FROM t GROUP BY a + 2;
SELECT a FROM t GROUP BY a HAVING b = 'x';
SELECT a FROM t GROUP BY a ORDER BY b;
SELECT * FROM t GROUP BY a;
SELECT a FROM t GROUP BY 2;
