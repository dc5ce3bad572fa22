-- A table that refers to itself is checked when the statement ends.
\set ECHO queries
\set VERBOSITY default
CREATE TABLE tree (id int PRIMARY KEY, up int REFERENCES tree ON DELETE CASCADE ON UPDATE CASCADE);
INSERT INTO tree VALUES (3, 2), (2, 1), (1, 1), (4, 2), (5, NULL);
UPDATE tree SET id = id * 10;
SELECT * FROM tree ORDER BY id;
UPDATE tree SET id = 11, up = 11 WHERE id = 10;
DELETE FROM tree WHERE id IN (20, 30);
SELECT * FROM tree ORDER BY id;
CREATE TABLE ring (id int PRIMARY KEY, next int NOT NULL REFERENCES ring);
INSERT INTO ring VALUES (1, 2), (2, 3), (3, 1);
UPDATE ring SET id = id + 10, next = next + 10;
DELETE FROM ring WHERE id < 13;
DELETE FROM ring;
WITH child AS (INSERT INTO tree VALUES (7, 6)) INSERT INTO tree VALUES (6, NULL);
SELECT * FROM tree ORDER BY id;
