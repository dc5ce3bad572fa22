-- Nested joins, merged columns, and expressions on the NULL side of an outer join.
\set ECHO queries
CREATE TABLE a (id int PRIMARY KEY, x text);
CREATE TABLE b (y text, id int PRIMARY KEY);
CREATE TABLE c (id int PRIMARY KEY, z text);
CREATE TABLE empty (id int);
INSERT INTO a VALUES (1, 'a1'), (2, 'a2'), (3, 'a3');
INSERT INTO b VALUES ('b2', 2), ('b3', 3), ('b4', 4);
INSERT INTO c VALUES (3, 'c3'), (4, 'c4'), (5, 'c5');
SELECT * FROM b NATURAL JOIN a ORDER BY id;
SELECT * FROM a FULL JOIN b USING (id) FULL JOIN c USING (id) ORDER BY id;
SELECT id, a.id, b.id FROM a RIGHT JOIN b USING (id) ORDER BY 1;
SELECT x, y, z FROM a LEFT JOIN (b JOIN c ON b.id = c.id) ON a.id = b.id ORDER BY x;
SELECT x, y, z FROM a LEFT JOIN b ON a.id = b.id JOIN c ON b.id = c.id ORDER BY x;
SELECT x, y, z FROM a LEFT JOIN b ON a.id = b.id LEFT JOIN c ON c.id = coalesce(b.id, 5) ORDER BY x;
SELECT j.* FROM (a JOIN b USING (id)) AS j ORDER BY j.id;
SELECT x, s.one, s.filled FROM a LEFT JOIN (SELECT id, 1 AS one, coalesce(y, '?') AS filled FROM b) s USING (id) ORDER BY x;
SELECT x FROM a LEFT JOIN (SELECT id, 1 AS one FROM b) s USING (id) WHERE one IS NULL;
SELECT x, y FROM a LEFT JOIN b ON false ORDER BY x;
SELECT x, y FROM a FULL JOIN b ON false ORDER BY x, y;
SELECT x, y FROM a LEFT JOIN b ON a.id = b.id WHERE false;
SELECT x, y FROM a LEFT JOIN b ON a.id = b.id AND b.id = 3 WHERE a.id = 2;
SELECT count(*) FROM a CROSS JOIN b, c;
SELECT count(*) FROM a, empty;
SELECT count(*) FROM empty RIGHT JOIN a ON true;
SELECT count(*) FROM (SELECT x FROM a) s NATURAL JOIN (SELECT y FROM b) t;
SELECT p.id, q.id FROM a p JOIN a q ON q.id = p.id + 1 ORDER BY 1;
SELECT x, y, z FROM a, c, b WHERE a.id = b.id AND b.id = c.id;
