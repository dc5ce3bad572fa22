-- NOT NULL and CHECK name the failing row, also when they are added to a loaded table.
\set ECHO queries
\set VERBOSITY default
CREATE TABLE t (id int PRIMARY KEY, gone int, note text NOT NULL, n int CONSTRAINT z_small CHECK (n < 10) CONSTRAINT a_odd CHECK (n % 2 = 1));
ALTER TABLE t DROP COLUMN gone;
INSERT INTO t VALUES (1, 'a', NULL), (2, 'b', 3);
INSERT INTO t VALUES (3, NULL, 12);
INSERT INTO t VALUES (NULL, 'c', 1);
INSERT INTO t VALUES (3, 'x' || repeat('é', 40), 12);
UPDATE t SET n = n + 8;
UPDATE t SET note = NULL WHERE id = 2;
INSERT INTO t VALUES (1, NULL, 1) ON CONFLICT DO NOTHING;
ALTER TABLE t ADD CHECK (n > 5);
ALTER TABLE t ALTER n SET NOT NULL;
ALTER TABLE t ADD COLUMN later int NOT NULL DEFAULT 7 CHECK (later > id);
UPDATE t SET id = id + 5;
SELECT * FROM t ORDER BY id;
