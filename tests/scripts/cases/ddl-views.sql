-- A view goes on meaning what it meant, and keeps what it reads from being dropped.
\set VERBOSITY default
\set ECHO queries
CREATE TABLE book (id int PRIMARY KEY, title text, shelf int, spare int);
CREATE TABLE place (shelf int, room text);
INSERT INTO book VALUES (1, 'a', 1, 0), (2, 'b', 1, 0), (3, 'c', 2, 0);
INSERT INTO place VALUES (1, 'hall');
CREATE VIEW placed AS SELECT id, title, room FROM book NATURAL LEFT JOIN place;
CREATE VIEW rooms (name) AS SELECT room, count(*) FROM placed GROUP BY 1;
CREATE VIEW everything AS SELECT * FROM place WHERE public.place.shelf < 5;
CREATE VIEW by_key AS SELECT b.id, title FROM book b GROUP BY id;
CREATE RECURSIVE VIEW upto (n) AS SELECT 1 UNION ALL SELECT n + 1 FROM upto WHERE n < 3;
SELECT * FROM rooms ORDER BY 1;
SELECT p.title, n FROM placed p JOIN upto ON n = id WHERE id = 2;
SELECT p.title, n FROM placed p JOIN upto ON n = id WHERE id = 3;
WITH book AS (SELECT 9 AS id) SELECT count(*) FROM placed, book;
CREATE SCHEMA attic;
ALTER TABLE place ADD title text DEFAULT 'new';
ALTER TABLE place RENAME room TO area;
ALTER TABLE place RENAME TO location;
ALTER TABLE location SET SCHEMA attic;
ALTER TABLE book DROP spare;
CREATE TABLE place (other int);
ALTER VIEW placed RENAME COLUMN room TO chamber;
ALTER VIEW placed RENAME TO shelved;
SET search_path = attic;
SELECT * FROM public.shelved ORDER BY id;
SELECT * FROM public.rooms ORDER BY 1;
SELECT * FROM public.everything;
RESET search_path;
ALTER TABLE book ALTER title TYPE varchar(9);
ALTER TABLE book DROP shelf;
ALTER TABLE book DROP CONSTRAINT book_pkey;
ALTER TABLE attic.location ALTER title TYPE int USING 1;
DROP TABLE book;
DROP VIEW shelved;
DROP VIEW book;
DROP TABLE rooms;
DROP VIEW IF EXISTS nothing;
CREATE VIEW rooms AS SELECT 1;
CREATE OR REPLACE VIEW book AS SELECT 1;
CREATE OR REPLACE VIEW shelved AS SELECT id FROM book;
CREATE OR REPLACE VIEW shelved AS SELECT id, title, 'x' AS room FROM book;
CREATE OR REPLACE VIEW shelved AS SELECT id, title, 1 AS chamber FROM book;
BEGIN;
CREATE OR REPLACE VIEW shelved AS SELECT id, title, 'x' AS chamber, 5 AS name FROM book;
SELECT * FROM rooms;
CREATE OR REPLACE VIEW shelved AS SELECT 1 AS id, '' AS title, name AS chamber, 5 AS name FROM rooms;
SELECT * FROM rooms;
ROLLBACK;
CREATE VIEW bad (a, b) AS SELECT 1;
CREATE VIEW bad AS SELECT 1 AS a, 2 AS a;
CREATE VIEW bad AS SELECT * FROM nothing;
CREATE VIEW bad AS WITH gone AS (DELETE FROM book RETURNING id) SELECT * FROM gone;
CREATE INDEX ON rooms (name);
TRUNCATE rooms;
COPY rooms TO STDOUT;
CREATE SEQUENCE tick;
SET TIME ZONE 'Asia/Tokyo';
CREATE VIEW fixed AS SELECT nextval('tick'), '2030-01-01 09:00'::timestamptz AS opens;
SET TIME ZONE 'UTC';
ALTER SEQUENCE tick RENAME TO tock;
SELECT * FROM fixed;
SELECT last_value, is_called FROM tock;
DROP SEQUENCE tock;
ALTER TABLE book DROP title CASCADE;
DROP SCHEMA attic CASCADE;
DROP VIEW fixed, upto;
-- The unit after an interval's literal decides how it is read.
CREATE VIEW periods AS SELECT interval '7' day AS week, '90'::interval minute AS match, interval '1:30' minute to second AS lap;
SELECT * FROM periods;
-- A definition names a table with its schema where a WITH query would hide it.
CREATE TABLE hidden (n int);
INSERT INTO hidden VALUES (1);
CREATE VIEW shadow AS WITH hidden AS (SELECT 2 AS n) SELECT a.n AS made, b.n AS stored FROM hidden a, public.hidden b;
\set ECHO none
SELECT pg_get_viewdef('shadow'::regclass) AS definition \gset
:definition
