-- Cascades that are wide or deep, with and without an index on the child.
\set ECHO queries
\set VERBOSITY default
CREATE TABLE p (id int PRIMARY KEY);
CREATE TABLE bare (p int REFERENCES p ON DELETE CASCADE ON UPDATE CASCADE);
INSERT INTO p SELECT generate_series(1, 20000);
INSERT INTO bare SELECT n * 100 FROM generate_series(1, 200) n;
UPDATE p SET id = -id;
SELECT count(*), sum(p) FROM bare;
DELETE FROM p WHERE id < -1000;
SELECT count(*), sum(p) FROM bare;
CREATE TABLE chain (id int PRIMARY KEY, previous int REFERENCES chain ON DELETE CASCADE);
CREATE TABLE tags (link int REFERENCES chain ON DELETE SET NULL, n int);
CREATE TABLE pins (link int REFERENCES chain);
INSERT INTO chain SELECT n, nullif(n - 1, 0) FROM generate_series(1, 4000) n;
INSERT INTO tags SELECT n, n FROM generate_series(1, 4000) n;
INSERT INTO pins VALUES (3999);
DELETE FROM chain WHERE id = 11;
DELETE FROM pins;
DELETE FROM chain WHERE id = 11;
SELECT count(*), (SELECT count(link) FROM tags) FROM chain;
INSERT INTO chain SELECT n, n - 1 FROM generate_series(11, 4000) n;
CREATE INDEX ON chain (previous);
DELETE FROM chain WHERE id = 2;
SELECT * FROM chain;
