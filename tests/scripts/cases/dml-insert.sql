-- INSERT fills in defaults, converts by assignment and is all or nothing.
\set ECHO queries
CREATE TABLE t (id serial PRIMARY KEY, name varchar(5) NOT NULL DEFAULT 'none', n smallint, flag boolean DEFAULT true);
INSERT INTO t DEFAULT VALUES;
INSERT INTO t (n, name) VALUES (1, 'a'), (DEFAULT, DEFAULT), (2.5, 42);
INSERT INTO t VALUES (10, 'short');
INSERT INTO t VALUES (DEFAULT, 'pad    ', '7', NULL) RETURNING *, length(name);
INSERT INTO t (name, n) SELECT 'copy', '3' FROM t WHERE id < 3;
INSERT INTO t (name) SELECT name FROM t WHERE false RETURNING id;
INSERT INTO t (id, n) VALUES (20, (SELECT count(*) FROM t)), (21, (SELECT count(*) FROM t)) RETURNING id, n;
INSERT INTO t AS alias (id) VALUES (30) RETURNING alias.id * 2 AS twice, (SELECT count(*) FROM t) AS before;
INSERT INTO t (id) VALUES (40), (41), (40);
INSERT INTO t (id, name) VALUES (42, 'ok'), (43, NULL);
INSERT INTO t (id, name) VALUES (44, 'too long');
INSERT INTO t (id, n) VALUES (45, 40000);
INSERT INTO t (id, flag) VALUES (46, 1);
INSERT INTO t (id, n) VALUES (47, 'x'::text);
INSERT INTO t (id, id) VALUES (1, 2);
INSERT INTO t (id, missing) VALUES (1, 2);
INSERT INTO t (id, n) VALUES (1);
INSERT INTO t (id) VALUES (1, 2);
INSERT INTO t (id) VALUES (id);
INSERT INTO t (id) VALUES (DEFAULT + 1);
INSERT INTO t (id) VALUES (48) RETURNING count(*);
INSERT INTO t (id) VALUES (49) RETURNING 1 / (id - 49);
SELECT * FROM t ORDER BY id;
