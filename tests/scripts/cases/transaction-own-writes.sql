-- A transaction reads its own writes, merged in order with committed rows, through every index.
\set ECHO queries
CREATE TABLE t (id serial PRIMARY KEY, v int UNIQUE);
INSERT INTO t VALUES (2, 20), (4, 40), (6, 60);
BEGIN ISOLATION LEVEL REPEATABLE READ;
INSERT INTO t VALUES (1, 70), (5, 50), (7, 10);
DELETE FROM t WHERE id IN (4, 5);
UPDATE t SET v = 40 WHERE id = 2;
INSERT INTO t VALUES (4, 20);
UPDATE t SET id = 5 WHERE id = 6;
UPDATE t SET v = v + 1 WHERE v > 15;
SELECT * FROM t ORDER BY id DESC;
SELECT * FROM t WHERE v > 10 ORDER BY v;
SELECT * FROM t WHERE id = 6 OR v = 50;
SELECT * FROM t WHERE id = 1 FOR UPDATE;
SELECT now() = transaction_timestamp() AND now() <= statement_timestamp() AS steady, nextval('t_id_seq');
ROLLBACK;
SELECT * FROM t WHERE v > 10 ORDER BY v;
SELECT nextval('t_id_seq');
