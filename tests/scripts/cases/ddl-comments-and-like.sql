-- COMMENT, CREATE TABLE LIKE and INCLUDE.
\set VERBOSITY default
\set ECHO queries
CREATE TABLE job (gone int, id int GENERATED ALWAYS AS IDENTITY (START 5) PRIMARY KEY, name text NOT NULL DEFAULT 'x',
  tries int CHECK (tries < 3), twice int GENERATED ALWAYS AS (tries * 2) STORED, UNIQUE (name) INCLUDE (tries));
ALTER TABLE job DROP gone, ALTER name SET STATISTICS 50, ALTER name SET STORAGE MAIN, SET LOGGED;
CREATE UNIQUE INDEX ON job (lower(name)) INCLUDE (twice) WHERE tries > 0;
CREATE VIEW names AS SELECT name FROM job;
CREATE TYPE state AS ENUM ();
COMMENT ON TABLE job IS 'work';
COMMENT ON COLUMN public.job.name IS 'it''s called';
COMMENT ON COLUMN names.name IS 'seen';
COMMENT ON INDEX job_pkey IS 'key';
COMMENT ON CONSTRAINT job_pkey ON job IS 'rule';
COMMENT ON CONSTRAINT job_tries_check ON job IS 'few';
COMMENT ON SEQUENCE job_id_seq IS 'ids';
COMMENT ON TYPE state IS 'none yet';
COMMENT ON SCHEMA public IS 'ours';
COMMENT ON VIEW job IS 'wrong';
COMMENT ON TABLE nothing IS 'wrong';
COMMENT ON COLUMN job.nothing IS 'wrong';
COMMENT ON CONSTRAINT nothing ON job IS 'wrong';
ALTER TABLE job ALTER id TYPE bigint;
SELECT obj_description('job'::regclass, 'pg_class'), col_description('job'::regclass, 3), col_description('names'::regclass, 1),
  obj_description('job_pkey'::regclass), obj_description('job_id_seq'::regclass), obj_description('state'::regtype, 'pg_type'),
  obj_description(to_regclass('job'), 'pg_type'), col_description('job'::regclass, 99);
BEGIN;
COMMENT ON TABLE job IS NULL;
SELECT obj_description('job'::regclass);
ROLLBACK;
SELECT obj_description('job'::regclass);
CREATE TABLE bare (first int, LIKE job, last int);
INSERT INTO bare (id) VALUES (1);
INSERT INTO bare VALUES (0, 1, 'a', 9, 9), (0, 1, 'a', 9, 9);
CREATE TABLE whole (first int, LIKE job INCLUDING ALL);
INSERT INTO whole (tries) VALUES (1) RETURNING *, col_description('whole'::regclass, 3);
INSERT INTO whole (tries) VALUES (2);
INSERT INTO whole (name, tries) VALUES ('X', 2);
INSERT INTO whole (name, tries) VALUES ('y', 3);
CREATE TABLE bad (id int, LIKE job);
CREATE TABLE bad (k int PRIMARY KEY, LIKE job INCLUDING INDEXES);
CREATE TABLE of_view (LIKE names);
ALTER TABLE whole DROP twice;
SELECT to_regclass('whole_lower_twice_idx'), to_regclass('job_lower_twice_idx');
