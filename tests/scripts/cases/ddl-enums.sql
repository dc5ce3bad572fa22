-- Enums sort as declared, and their labels can be added and renamed under stored rows.
\set VERBOSITY default
\set ECHO queries
CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad');
CREATE TYPE mood AS ENUM ();
CREATE TABLE mood ();
CREATE TYPE "Size" AS ENUM ('s', 'L');
CREATE TABLE day (id int, feel mood DEFAULT 'ok', seen mood[], PRIMARY KEY (feel, id), CHECK (feel <> 'sad' OR id < 5));
CREATE TYPE day AS ENUM ('x');
INSERT INTO day VALUES (1, 'glad', '{ok,sad}'), (2, 'sad', ARRAY['glad'::mood, NULL]), (3, DEFAULT, NULL);
INSERT INTO day VALUES (4, 'meh');
INSERT INTO day VALUES (4, 'ok'::text);
INSERT INTO day VALUES (5, 'sad');
INSERT INTO day VALUES (3, 'ok');
SELECT feel = 's'::"Size" FROM day;
SELECT min(feel), max(feel), array_agg(feel ORDER BY feel DESC), pg_typeof(min(feel)) FROM day;
CREATE VIEW good AS SELECT id, 'sad'::mood AS worst FROM day WHERE feel >= 'ok';
ALTER TYPE mood ADD VALUE 'awful' BEFORE 'sad';
ALTER TYPE mood ADD VALUE 'meh' AFTER 'sad';
ALTER TYPE mood ADD VALUE 'so-so' BEFORE 'ok';
ALTER TYPE mood ADD VALUE 'great';
ALTER TYPE mood ADD VALUE 'ok';
ALTER TYPE mood ADD VALUE IF NOT EXISTS 'ok';
ALTER TYPE mood ADD VALUE 'x' AFTER 'nothing';
ALTER TYPE nothing ADD VALUE 'x';
ALTER TYPE mood RENAME VALUE 'ok' TO 'fine';
ALTER TYPE mood RENAME VALUE 'fine' TO 'sad';
INSERT INTO day (id, feel) VALUES (6, 'meh'), (7, 'awful'), (8, DEFAULT);
SELECT * FROM day ORDER BY feel, id;
SELECT id, feel::text, to_json(feel), to_jsonb(seen) FROM day WHERE feel > 'meh' AND feel IN ('fine', 'glad') ORDER BY id;
SELECT enum_range(NULL::mood), enum_range('sad'::mood, 'fine'), enum_first(NULL::mood), enum_last(NULL::mood);
SELECT * FROM good ORDER BY id;
BEGIN;
ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';
ALTER TYPE mood RENAME TO feeling;
SELECT feel, pg_typeof(seen), 'blue'::feeling = feel FROM day WHERE id = 2;
ROLLBACK;
SELECT feel, 'mood[]'::regtype, format_type('"Size"'::regtype, NULL), to_regtype('feeling') FROM day WHERE id = 2;
CREATE INDEX ON day ((feel::text));
-- The dependents of a type are listed in another order here.
\set VERBOSITY terse
DROP TYPE mood;
\set VERBOSITY default
DROP TYPE nothing;
DROP TYPE IF EXISTS nothing;
CREATE TABLE shirt (size text);
INSERT INTO shirt VALUES ('L'), ('s');
ALTER TABLE shirt ALTER size TYPE "Size" USING size::"Size";
CREATE SCHEMA cloth;
ALTER TYPE "Size" SET SCHEMA cloth;
SELECT size, pg_typeof(size) FROM shirt ORDER BY size;
COPY shirt TO STDOUT;
DROP SCHEMA cloth CASCADE;
\set VERBOSITY terse
DROP TYPE mood CASCADE;
INSERT INTO day VALUES (1);
SELECT * FROM day ORDER BY id;
