-- Scalar, EXISTS, IN, ANY and ALL subqueries, correlated or not, with NULLs and with no rows.
\set ECHO queries
CREATE TABLE t (id int PRIMARY KEY, grp int, v int);
INSERT INTO t VALUES (1, 1, 10), (2, 1, 20), (3, 2, 30), (4, 2, NULL), (5, NULL, 50);
SELECT (SELECT v FROM t WHERE id = 2) AS one, (SELECT v FROM t WHERE id = 9) AS none;
SELECT (SELECT v FROM t);
SELECT (SELECT v FROM t) WHERE false;
SELECT id, (SELECT count(*) FROM t i WHERE i.grp = t.grp) AS peers, (SELECT max(v) FROM t i WHERE i.id < t.id) AS before FROM t ORDER BY id;
SELECT id FROM t WHERE v > (SELECT avg(v) FROM t) ORDER BY id;
SELECT id FROM t WHERE EXISTS (SELECT FROM t i WHERE i.grp = t.grp AND i.id <> t.id) ORDER BY id;
SELECT id FROM t WHERE NOT EXISTS (SELECT FROM t i WHERE i.v = t.v + 10) ORDER BY id;
SELECT EXISTS (SELECT count(*) FROM t WHERE false) AS a, EXISTS (SELECT 1 FROM t LIMIT 0) AS b, EXISTS (SELECT NULL) AS c;
SELECT id, id IN (SELECT grp FROM t) AS with_null, id NOT IN (SELECT grp FROM t WHERE grp > 0) AS without_null, v IN (SELECT v FROM t WHERE false) AS in_none, v NOT IN (SELECT v FROM t WHERE false) AS not_in_none FROM t ORDER BY id;
SELECT count(*) FROM t WHERE id NOT IN (SELECT grp FROM t);
SELECT id FROM t WHERE id IN (SELECT grp FROM t) ORDER BY id;
SELECT id, v > ALL (SELECT v FROM t WHERE grp = 1) AS a, v > ALL (SELECT v FROM t WHERE grp = 2) AS b, v < ANY (SELECT v FROM t WHERE grp = 2) AS c, v = ALL (SELECT v FROM t WHERE false) AS d FROM t ORDER BY id;
SELECT id, (grp, v) IN (SELECT grp, v FROM t WHERE id IN (1, 4)) AS pair FROM t ORDER BY id;
SELECT id, (SELECT (SELECT a.id * 10 + b.id) FROM t b WHERE b.id = a.grp) AS nested FROM t a ORDER BY id;
SELECT id, (SELECT count(*) FROM t b WHERE b.id IN (SELECT grp FROM t c WHERE c.id <= a.id)) AS seen FROM t a ORDER BY id;
SELECT id, (SELECT count(*) FROM t b JOIN (SELECT grp FROM t WHERE id <= a.id) c USING (grp)) AS pairs FROM t a ORDER BY id;
SELECT id, CASE WHEN id > 5 THEN (SELECT v FROM t) ELSE 0 END AS lazy FROM t ORDER BY (SELECT -t.id) LIMIT (SELECT 2);
SELECT grp, (SELECT count(*) FROM t i WHERE i.grp <= t.grp) AS running FROM t GROUP BY grp HAVING count(*) >= (SELECT min(grp) FROM t) ORDER BY grp;
SELECT grp, (SELECT t.v) FROM t GROUP BY grp;
SELECT * FROM (SELECT id, v FROM t ORDER BY id LIMIT 3) s WHERE v > 10 ORDER BY id;
SELECT * FROM (SELECT grp, sum(v) AS total FROM t GROUP BY grp) s WHERE total = 30 AND grp > 1;
SELECT * FROM (SELECT count(*) AS n FROM t) s WHERE false;
SELECT count(*) FROM (SELECT random() AS r FROM t) s WHERE r = r;
