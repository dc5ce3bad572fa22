-- Temporary relations hide permanent ones, and last until commit, DISCARD or disconnect.
\set VERBOSITY default
\set ECHO queries
CREATE TABLE note (line text PRIMARY KEY);
INSERT INTO note VALUES ('kept');
PREPARE peek AS SELECT line FROM note;
EXECUTE peek;
BEGIN;
CREATE TEMP TABLE note (line text);
ROLLBACK;
CREATE TEMP TABLE note (id serial PRIMARY KEY, line text);
INSERT INTO note (line) VALUES ('passing');
EXECUTE peek;
SELECT * FROM public.note, pg_temp.note AS other;
SELECT 'note'::regclass, 'public.note'::regclass, current_schema();
CREATE VIEW seen AS SELECT line FROM note;
CREATE VIEW public.bad AS SELECT line FROM note;
CREATE TEMP TABLE public.bad ();
CREATE TEMP TABLE bad (line text REFERENCES public.note);
CREATE TABLE bad (id int REFERENCES note);
ALTER TABLE note SET SCHEMA public;
CREATE TEMP TABLE scratch (n int UNIQUE) ON COMMIT DELETE ROWS;
BEGIN;
CREATE TEMP TABLE brief ON COMMIT DROP AS SELECT 1 AS n;
CREATE TEMP VIEW briefer AS SELECT * FROM brief;
INSERT INTO scratch SELECT * FROM briefer RETURNING n;
COMMIT;
INSERT INTO scratch VALUES (1);
SELECT count(*), to_regclass('brief'), to_regclass('briefer') FROM scratch;
DISCARD TEMP;
EXECUTE peek;
SELECT 1 AS n INTO TEMP note UNION SELECT 2;
CREATE TYPE kind AS ENUM ('a');
CREATE TEMP SEQUENCE counter;
SELECT count(*), nextval('counter') FROM note;
\set QUIET on
\connect
SELECT *, to_regclass('counter') FROM note;
