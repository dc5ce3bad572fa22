-- A composite index serves prefixes, ranges and orders, and text keys that are prefixes of each other.
\set ECHO queries
CREATE TABLE t (id int, a text, b int);
INSERT INTO t VALUES (1, '', 1), (2, 'a', 1), (3, 'a', 2), (4, 'a', NULL), (5, 'ab', 0), (6, 'a ', 5), (7, NULL, 1), (8, 'ｚ', 1), (9, '😀', 1), (10, NULL, NULL);
SELECT id FROM t WHERE a = 'a' ORDER BY b;
SELECT id FROM t WHERE a = 'a' AND b > 1;
SELECT id FROM t WHERE a = 'a' AND b <= 2 ORDER BY b DESC;
SELECT id FROM t WHERE a = 'a' AND b IS NULL;
SELECT id FROM t WHERE a IS NULL AND b = 1;
SELECT array_agg(id ORDER BY id) FROM t WHERE a > 'a' AND b = 1;
SELECT array_agg(id ORDER BY id) FROM t WHERE a <= 'a';
SELECT array_agg(id ORDER BY id) FROM t WHERE a > 'ｚ';
SELECT array_agg(id ORDER BY id) FROM t WHERE a LIKE 'a%';
SELECT id FROM t WHERE a IN ('ab', 'a') AND b IN (0, 1, 2) ORDER BY b;
SELECT ARRAY(SELECT id FROM t ORDER BY a, b) AS up, ARRAY(SELECT id FROM t ORDER BY a, b DESC) AS mixed, ARRAY(SELECT id FROM t ORDER BY a DESC, b) AS reversed;
CREATE UNIQUE INDEX ON t (a, b DESC);
SELECT id FROM t WHERE a = 'a' ORDER BY b;
SELECT id FROM t WHERE a = 'a' AND b > 1;
SELECT id FROM t WHERE a = 'a' AND b <= 2 ORDER BY b DESC;
SELECT id FROM t WHERE a = 'a' AND b IS NULL;
SELECT id FROM t WHERE a IS NULL AND b = 1;
SELECT array_agg(id ORDER BY id) FROM t WHERE a > 'a' AND b = 1;
SELECT array_agg(id ORDER BY id) FROM t WHERE a <= 'a';
SELECT array_agg(id ORDER BY id) FROM t WHERE a > 'ｚ';
SELECT array_agg(id ORDER BY id) FROM t WHERE a LIKE 'a%';
SELECT id FROM t WHERE a IN ('ab', 'a') AND b IN (0, 1, 2) ORDER BY b;
SELECT ARRAY(SELECT id FROM t ORDER BY a, b) AS up, ARRAY(SELECT id FROM t ORDER BY a, b DESC) AS mixed, ARRAY(SELECT id FROM t ORDER BY a DESC, b) AS reversed;
