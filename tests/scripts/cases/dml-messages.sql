-- Errors from writes carry PostgreSQL's message, detail and hint.
\set ECHO queries
\set VERBOSITY default
CREATE TABLE t (id int PRIMARY KEY, a text NOT NULL, b int CHECK (b > 0), UNIQUE (a, b));
INSERT INTO t VALUES (1, 'x', 1);
INSERT INTO t VALUES (1, 'y', 1);
INSERT INTO t VALUES (2, 'x', 1);
INSERT INTO t VALUES (2, NULL, NULL);
UPDATE t SET b = 0;
UPDATE t SET b = a;
UPDATE t SET nothing_like_it = 1;
INSERT INTO t VALUES (2, 'x', 2, 3);
INSERT INTO t (id, a) VALUES (2);
INSERT INTO t VALUES (1, 'x'), (1, 'y') ON CONFLICT (id) DO UPDATE SET b = 2;
INSERT INTO t VALUES (1, 'x') ON CONFLICT (b) DO NOTHING;
DELETE FROM missing;
