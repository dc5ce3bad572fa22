-- UPDATE computes from the old row and touches each row once.
\set ECHO queries
CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL DEFAULT 7, b int);
CREATE INDEX ON t (a);
INSERT INTO t VALUES (1, 10, 1), (2, 20, 2), (3, 30, NULL);
UPDATE t SET a = b, b = a WHERE id = 1 RETURNING *;
UPDATE t SET a = a + 100 WHERE a > 0;
UPDATE t SET id = id + 10;
UPDATE t AS x SET (a, b) = (DEFAULT, x.id) WHERE x.id = 12 RETURNING x.*;
UPDATE t SET (a, b) = (SELECT max(a), count(*) FROM t) WHERE id = 11 RETURNING *;
UPDATE t SET b = (SELECT sum(a) FROM t i WHERE i.id <= t.id), a = a + 1;
UPDATE t SET a = 0 WHERE id = 99 RETURNING *;
UPDATE t SET a = 1 / (13 - id);
UPDATE t SET a = NULL WHERE id = 13;
UPDATE t SET id = 11 WHERE id = 12;
UPDATE t SET a = 1, a = 2;
UPDATE t SET missing = 1;
UPDATE t SET t.a = 1;
UPDATE t SET a = max(a);
UPDATE t SET a = true;
UPDATE t SET (a, b) = (1, 2, 3);
SELECT * FROM t ORDER BY id;
SELECT * FROM t WHERE a > 0 ORDER BY a, id;
