-- UPDATE FROM and DELETE USING change a row once, however many rows it joins.
\set ECHO queries
CREATE TABLE t (id int PRIMARY KEY, v int);
CREATE TABLE change (id int, delta int);
INSERT INTO t VALUES (1, 10), (2, 20), (3, 30), (4, 40);
INSERT INTO change VALUES (1, 5), (1, 5), (2, 7), (9, 1);
UPDATE t SET v = v + delta FROM change WHERE change.id = t.id;
UPDATE t SET v = v + delta FROM change c WHERE c.id = t.id AND t.id = 2 RETURNING *;
UPDATE t SET v = previous.v FROM t previous WHERE previous.id = t.id - 1;
UPDATE t SET v = s.total FROM (SELECT id, sum(delta) AS total FROM change GROUP BY id) s WHERE s.id = t.id;
UPDATE t SET v = v + 1 FROM change;
UPDATE t SET v = 0 FROM change WHERE id = 1;
UPDATE t SET v = 0 FROM t;
SELECT * FROM t ORDER BY id;
DELETE FROM t USING change WHERE change.id = t.id AND delta = 5 RETURNING t.id, delta;
DELETE FROM t WHERE v < (SELECT max(v) FROM t) AND id NOT IN (SELECT id FROM change) RETURNING *;
DELETE FROM t AS x WHERE x.v = NULL;
DELETE FROM change;
SELECT * FROM t ORDER BY id;
