-- The children of this many parents are found through an index and then taken in the table's order.
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child (id text PRIMARY KEY, parent_id int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE, n int);
CREATE TABLE grandchild (child_id text REFERENCES child ON DELETE SET NULL);
CREATE TABLE keeper (parent_id int REFERENCES parent, id int PRIMARY KEY);
CREATE TABLE node (id int PRIMARY KEY, above int REFERENCES node ON DELETE CASCADE);
CREATE INDEX ON child (parent_id);
CREATE INDEX ON child (n);
CREATE INDEX ON grandchild (child_id);
CREATE INDEX ON keeper (parent_id);
CREATE INDEX ON node (above);
INSERT INTO parent SELECT generate_series(1, 1500);
INSERT INTO child SELECT 'c' || i, 1 + i * 7 % 1500, i % 10 FROM generate_series(1, 3000) i;
INSERT INTO grandchild SELECT id FROM child;
INSERT INTO keeper VALUES (900, 1), (300, 2);
INSERT INTO node SELECT i, nullif(i / 2, 0) FROM generate_series(1, 4000) i;
\set VERBOSITY default
DELETE FROM parent WHERE id % 2 = 0;
TRUNCATE keeper;
UPDATE parent SET id = -id WHERE id > 700;
SELECT count(*), sum(parent_id) FROM child WHERE parent_id < 0;
SELECT count(*) FROM child WHERE parent_id > 700;
DELETE FROM parent WHERE id % 2 = 0;
SELECT n, (SELECT count(*) FROM child c WHERE c.n = s.n) FROM generate_series(0, 3) s (n);
SELECT count(*) FROM grandchild WHERE child_id IS NULL;
DELETE FROM node WHERE id = 2 OR id BETWEEN 900 AND 1800;
SELECT count(*), sum(id), (SELECT count(*) FROM node WHERE above > 0) FROM node;
