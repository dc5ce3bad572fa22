-- What each statement needs, on tables, columns, views, sequences and schemas.
\set VERBOSITY default
\set ECHO queries
CREATE ROLE q_owner;
CREATE ROLE q_user;
GRANT CREATE ON SCHEMA public TO q_owner, q_user;
SET ROLE q_owner;
CREATE TABLE t (id int PRIMARY KEY, open text, secret text UNIQUE, n int CHECK (n > 0));
INSERT INTO t VALUES (1, 'a', 'x', 1), (2, 'b', 'y', 2);
CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE, kept text REFERENCES t (secret));
INSERT INTO child VALUES (NULL, 'x');
PREPARE shared AS SELECT open FROM t WHERE id = 1;
EXECUTE shared;
SELECT open FROM t WHERE id = 1;

SET ROLE q_user;
EXECUTE shared;
SELECT open FROM t WHERE id = 1;
SELECT count(*) FROM t;
SELECT 1 WHERE EXISTS (SELECT FROM t);
EXPLAIN SELECT * FROM t;
WITH gone AS (DELETE FROM t) SELECT 1;
INSERT INTO t DEFAULT VALUES;
UPDATE t SET n = 1;
MERGE INTO t USING (SELECT 1) s ON true WHEN MATCHED THEN DO NOTHING;
TRUNCATE t CASCADE;
COPY t TO STDOUT;
COPY (TABLE t) TO STDOUT;
\copy t FROM '/dev/null'
CREATE TABLE mine AS TABLE t;
CREATE TABLE mine (LIKE t);
CREATE TABLE mine (id int REFERENCES t);
DECLARE c CURSOR WITH HOLD FOR TABLE t;
BEGIN; LOCK t IN ACCESS SHARE MODE; ROLLBACK;
CREATE VIEW peek AS TABLE t;
TABLE peek;
BEGIN; LOCK peek IN ACCESS SHARE MODE; ROLLBACK;
SELECT table_name FROM information_schema.tables WHERE table_schema = 'public';

-- Columns
SET ROLE q_owner;
GRANT SELECT (id, open), INSERT (id, open), UPDATE (open) ON t TO q_user;
SET ROLE q_user;
EXECUTE shared;
SELECT count(*) FROM t;
SELECT * FROM t;
SELECT t FROM t;
SELECT (t).id FROM t;
SELECT id FROM t ORDER BY secret;
SELECT count(*) FROM t GROUP BY secret;
SELECT id FROM (SELECT * FROM t) s;
SELECT id FROM t JOIN (VALUES ('x')) v (secret) USING (secret);
SELECT a FROM t AS u (a, b, open) WHERE open = 'x';
SELECT (SELECT secret) FROM t;
SELECT id FROM t ORDER BY id FOR UPDATE;
COPY t (id, open) TO STDOUT;
COPY t TO STDOUT;
\copy t (id, n) FROM '/dev/null'
\copy t (id) FROM '/dev/null'
INSERT INTO t VALUES (3, 'c');
INSERT INTO t VALUES (3, 'c');
INSERT INTO t VALUES (4, 'd', 'z');
INSERT INTO t VALUES (4, 'd') RETURNING n;
INSERT INTO t VALUES (3, 'e') ON CONFLICT (id) DO UPDATE SET open = excluded.open;
INSERT INTO t VALUES (3, 'e') ON CONFLICT (id) DO UPDATE SET open = t.secret;
INSERT INTO t VALUES (3, 'e') ON CONFLICT (id) DO UPDATE SET open = excluded.secret;
INSERT INTO t VALUES (3, 'e') ON CONFLICT (id) DO UPDATE SET n = 1;
INSERT INTO t VALUES (5, 'e') ON CONFLICT (secret) DO NOTHING;
INSERT INTO t VALUES (5, 'e') ON CONFLICT ON CONSTRAINT t_secret_key DO NOTHING;
UPDATE t SET open = open || '!' WHERE id = 3;
UPDATE t SET open = secret;
UPDATE t SET n = DEFAULT;
MERGE INTO t USING (SELECT 3 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET open = 'm';
MERGE INTO t USING (SELECT 3 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE;
MERGE INTO t USING (SELECT 3 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (n) VALUES (1);
MERGE INTO t USING (SELECT 3 AS id) s ON t.n = s.id WHEN MATCHED THEN UPDATE SET open = 'm';
SELECT column_name FROM information_schema.columns WHERE table_name = 't' ORDER BY 1;

-- Writing without reading, and what errors give away
SET ROLE q_owner;
REVOKE ALL ON t FROM q_user;
GRANT INSERT, UPDATE, DELETE, TRUNCATE ON t TO q_user;
GRANT INSERT ON child TO q_user;
SET ROLE q_user;
EXECUTE shared;
UPDATE t SET n = 5;
UPDATE t SET n = n + 1;
DELETE FROM t WHERE id = 3;
INSERT INTO t VALUES (9, '', 'x');
INSERT INTO child VALUES (99);
INSERT INTO child VALUES (1);
DELETE FROM t;
TRUNCATE t CASCADE;
BEGIN; LOCK t; ROLLBACK;
SET ROLE q_owner;
GRANT SELECT (id, n) ON t TO q_user;
SET ROLE q_user;
UPDATE t SET n = 0 WHERE id = 1;
SET ROLE q_owner;
REVOKE ALL ON t FROM q_user;
GRANT SELECT ON t TO q_user;
SET ROLE q_user;
SELECT id FROM t FOR KEY SHARE;
BEGIN; LOCK t IN ACCESS SHARE MODE; LOCK t IN ROW EXCLUSIVE MODE; ROLLBACK;
SELECT count(*) FROM peek;
UPDATE peek SET n = 1;

-- Views
SET ROLE q_owner;
REVOKE ALL ON t FROM q_user;
CREATE VIEW v AS SELECT open, id FROM t WHERE id > 1;
CREATE VIEW invoked WITH (security_invoker) AS TABLE t;
CREATE VIEW over_invoked AS TABLE invoked;
CREATE VIEW fenced WITH (security_barrier) AS SELECT id, open, secret FROM t WHERE md5(open) <> md5('a');
CREATE VIEW passwords AS SELECT rolname FROM pg_authid;
GRANT SELECT ON v, invoked, over_invoked, passwords TO q_user;
GRANT UPDATE (open) ON v TO q_user;
GRANT SELECT, UPDATE ON fenced TO q_user;
SET ROLE q_user;
SELECT * FROM v ORDER BY id;
UPDATE v SET open = 'through' WHERE id = 2;
UPDATE v SET id = 7;
DELETE FROM v;
INSERT INTO v VALUES ('new', 8);
TABLE invoked;
TABLE over_invoked;
TABLE passwords;
TABLE peek;
CREATE VIEW outer_view AS SELECT id AS key, open FROM v;
UPDATE outer_view SET open = 'twice' WHERE key = 2;
UPDATE outer_view SET key = 7;
SELECT id FROM fenced WHERE 1 / (id - 1) >= 0 ORDER BY id;
UPDATE fenced SET secret = secret WHERE 1 / (id - 1) >= 0;
BEGIN; LOCK v IN ACCESS SHARE MODE; ROLLBACK;
SET ROLE q_owner;
ALTER VIEW invoked RESET (security_invoker);
SET ROLE q_user;
SELECT count(*) FROM over_invoked;
SET ROLE q_owner;
REVOKE SELECT ON t FROM q_owner;
SET ROLE q_user;
TABLE v;

-- Sequences
SET ROLE q_owner;
CREATE TABLE counted (a serial, b int GENERATED ALWAYS AS IDENTITY);
GRANT INSERT, TRUNCATE ON counted TO q_user;
SET ROLE q_user;
INSERT INTO counted DEFAULT VALUES;
INSERT INTO counted (a) VALUES (0);
SELECT nextval('counted_b_seq');
SELECT lastval();
TRUNCATE counted RESTART IDENTITY;
SET ROLE q_owner;
GRANT USAGE ON counted_a_seq TO q_user;
SET ROLE q_user;
INSERT INTO counted DEFAULT VALUES;
SELECT currval('counted_a_seq');
SELECT setval('counted_a_seq', 10);
SELECT last_value FROM counted_a_seq;
SELECT sequencename, last_value FROM pg_sequences ORDER BY 1;

-- A referential action runs as the child's owner
SET ROLE q_owner;
CREATE SEQUENCE guarded;
CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent VALUES (1), (2), (3), (4);
CREATE TABLE defaulted (id int DEFAULT nextval('guarded') REFERENCES parent ON DELETE SET DEFAULT);
INSERT INTO defaulted VALUES (4);
GRANT ALL ON parent TO q_user;
SET ROLE q_user;
DELETE FROM parent WHERE id = 4;
CREATE TABLE setter (id int REFERENCES parent ON UPDATE CASCADE CHECK (id < 10 OR setval('guarded', 9) > 0));
CREATE TABLE changer (id int REFERENCES parent ON UPDATE CASCADE CHECK (id < 10 OR set_config('role', 'none', false) > ''));
INSERT INTO setter VALUES (2);
INSERT INTO changer VALUES (3);
SET ROLE q_owner;
\set VERBOSITY terse
UPDATE parent SET id = 20 WHERE id = 2;
UPDATE parent SET id = 30 WHERE id = 3;
\set VERBOSITY default
SELECT current_user, last_value FROM guarded;

-- Schemas
RESET ROLE;
CREATE SCHEMA AUTHORIZATION q_user;
CREATE SCHEMA closed;
CREATE TABLE closed.place AS SELECT 'closed' AS name;
CREATE TABLE q_user.place AS SELECT 'own' AS name;
CREATE TABLE public.place AS SELECT 'public' AS name;
CREATE TYPE closed.mood AS ENUM ('fine');
CREATE VIEW opening AS TABLE closed.place;
GRANT SELECT ON ALL TABLES IN SCHEMA closed, q_user TO PUBLIC;
GRANT SELECT ON place, opening TO PUBLIC;
SET search_path = closed, "$user", public;
TABLE place;
TABLE closed.place;
SET ROLE q_user;
TABLE place;
TABLE closed.place;
TABLE opening;
SELECT 'closed.place'::regclass;
SELECT 'fine'::closed.mood;
SELECT current_schemas(false);
CREATE TABLE closed.more ();
SET ROLE q_owner;
TABLE place;
RESET ROLE;
GRANT pg_read_all_data TO q_owner;
TABLE place;
SET ROLE q_owner;
TABLE place;
DELETE FROM place;

-- Locking rows through a view takes UPDATE on the view.
RESET ROLE;
CREATE TABLE beneath AS SELECT 1 AS n;
CREATE VIEW above AS SELECT n FROM beneath;
GRANT SELECT ON above TO q_user;
SET ROLE q_user;
SELECT * FROM above FOR UPDATE;
SELECT * FROM (SELECT * FROM above) s FOR UPDATE;
RESET ROLE;
GRANT UPDATE ON above TO q_user;
SET ROLE q_user;
SELECT * FROM (SELECT * FROM above) s FOR UPDATE;

RESET ROLE;
SET client_min_messages = warning;
DROP OWNED BY q_owner, q_user CASCADE;
DROP ROLE q_owner, q_user;
