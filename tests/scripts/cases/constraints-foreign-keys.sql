-- Both sides of a foreign key, with every action.
\set ECHO queries
\set VERBOSITY default
\set SHOW_CONTEXT never
CREATE TABLE p (id int PRIMARY KEY, code text UNIQUE, note text);
INSERT INTO p VALUES (0, 'zero'), (1, 'one'), (2, 'two'), (3, 'three'), (4, 'four'), (5, 'five'), (6, NULL);
CREATE TABLE plain (id int PRIMARY KEY, p bigint REFERENCES p, code varchar(4) REFERENCES p (code) ON UPDATE CASCADE);
INSERT INTO plain VALUES (1, 2, 'one'), (2, 1, NULL), (3, NULL, NULL);
INSERT INTO plain VALUES (4, 1, 'one'), (5, 9, 'one');
INSERT INTO plain VALUES (4, 1, 'none');
UPDATE plain SET p = 5000000000 WHERE id = 3;
DELETE FROM p;
UPDATE p SET id = 11 WHERE id = 1;
UPDATE p SET id = id, note = 'same key';
UPDATE p SET code = 'uno' WHERE id = 1;
UPDATE p SET code = 'too long' WHERE id = 1;
SELECT * FROM plain ORDER BY id;
DROP TABLE plain;
CREATE TABLE cascades (p int REFERENCES p ON DELETE CASCADE ON UPDATE CASCADE, n int, PRIMARY KEY (p, n));
CREATE TABLE deeper (n int, p int, FOREIGN KEY (n, p) REFERENCES cascades (n, p) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE nulls (p int REFERENCES p ON DELETE SET NULL ON UPDATE SET NULL, n int CHECK (n > 0 OR p IS NOT NULL));
CREATE INDEX ON nulls (p DESC, n);
CREATE TABLE defaults (p int DEFAULT 0 REFERENCES p ON DELETE SET DEFAULT ON UPDATE SET DEFAULT);
INSERT INTO cascades VALUES (1, 1), (1, 2), (2, 1);
INSERT INTO deeper VALUES (2, 1), (1, 2), (9, NULL);
INSERT INTO nulls VALUES (1, 1), (2, 2), (3, 0);
INSERT INTO defaults VALUES (1), (2), (4);
UPDATE p SET id = 11 WHERE id = 1;
DELETE FROM p WHERE id = 2;
DELETE FROM p WHERE id = 3;
DELETE FROM p WHERE id = 0;
SELECT * FROM cascades ORDER BY 1, 2;
SELECT * FROM deeper ORDER BY 1, 2;
SELECT * FROM nulls ORDER BY 2;
SELECT * FROM defaults ORDER BY 1;
DELETE FROM defaults WHERE p = 0;
DELETE FROM p WHERE id = 0;
DELETE FROM p WHERE id = 4;
-- NO ACTION lets another row take over the key, and RESTRICT does not.
CREATE TABLE k (id int PRIMARY KEY, v int UNIQUE);
INSERT INTO k VALUES (1, 2), (2, 1);
CREATE TABLE lenient (v int REFERENCES k (v));
INSERT INTO lenient VALUES (2);
UPDATE k SET v = v + 1;
CREATE TABLE strict (v int REFERENCES k (v) ON UPDATE RESTRICT);
UPDATE lenient SET v = NULL;
INSERT INTO strict VALUES (3);
UPDATE k SET v = v + 1;
CREATE TABLE whole (n int, p int, FOREIGN KEY (p, n) REFERENCES cascades MATCH FULL);
INSERT INTO whole VALUES (NULL, NULL), (1, 11);
INSERT INTO whole VALUES (1, NULL);
INSERT INTO whole VALUES (11, 1);
ALTER TABLE deeper ADD FOREIGN KEY (p, n) REFERENCES cascades MATCH FULL;
ALTER TABLE deeper ADD FOREIGN KEY (n) REFERENCES k;
-- The two sides may differ in type.
CREATE TABLE prices (amount numeric PRIMARY KEY);
CREATE TABLE uses (amount int REFERENCES prices ON UPDATE CASCADE ON DELETE CASCADE);
CREATE INDEX ON uses (amount);
INSERT INTO prices VALUES (1.0), (2.00);
INSERT INTO uses VALUES (1), (2);
INSERT INTO uses VALUES (3);
UPDATE prices SET amount = 7 WHERE amount = 1;
UPDATE prices SET amount = 7.5 WHERE amount = 7;
DELETE FROM prices WHERE amount = 2;
SELECT * FROM uses;
