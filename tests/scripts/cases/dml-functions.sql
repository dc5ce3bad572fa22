-- What a function in LANGUAGE sql sees and writes, and with whose rights.
\set ECHO queries
CREATE TABLE log (n int, seen bigint);
CREATE INDEX ON log (seen);
CREATE TABLE counter (n int);
INSERT INTO counter VALUES (0);
CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM log';
CREATE FUNCTION at_start() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM log';
CREATE FUNCTION ticket() RETURNS int LANGUAGE sql AS 'UPDATE counter SET n = n + 1; SELECT n FROM counter';
CREATE FUNCTION note(int) RETURNS int LANGUAGE sql AS 'INSERT INTO log VALUES ($1), ($1 + 1) RETURNING n';
CREATE FUNCTION clear() RETURNS void LANGUAGE sql AS 'DELETE FROM log';
CREATE FUNCTION drawn() RETURNS SETOF int LANGUAGE sql AS 'UPDATE counter SET n = n + 1 RETURNING n';
CREATE FUNCTION sneaky() RETURNS void LANGUAGE sql STABLE AS 'DELETE FROM log';

-- A volatile function sees its caller's earlier rows, and a stable one does not.
INSERT INTO log VALUES (1, so_far()), (2, so_far()), (3, at_start());
INSERT INTO log SELECT g, so_far() FROM generate_series(4, 5) g;
ALTER TABLE log ALTER seen SET DEFAULT so_far();
COPY log (n) FROM STDIN;
6
7
\.
INSERT INTO log SELECT g, 0 FROM generate_series(8, 9) g RETURNING so_far();
TABLE log;
SELECT note(10), so_far(), at_start();
SELECT clear();
CREATE FUNCTION has(bigint) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM log WHERE seen = $1';
INSERT INTO log SELECT CASE WHEN g > 2500 THEN has(g - 1) END, g FROM generate_series(1, 2510) g;
SELECT sum(n), count(*) FROM log WHERE seen > 2000;
UPDATE log SET seen = -1, n = has(-1) WHERE seen <= 3;
SELECT n FROM log WHERE seen = -1 ORDER BY n;
BEGIN;
CREATE TABLE fresh (n bigint);
CREATE FUNCTION fresh_rows() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM fresh';
INSERT INTO fresh SELECT CASE WHEN g % 1000 = 0 THEN fresh_rows() END FROM generate_series(1, 3000) g;
SELECT max(n) FROM fresh;
ROLLBACK;

-- Each call has its effect once.
SELECT clear();
INSERT INTO log VALUES (ticket(), 0), (ticket(), 0) RETURNING n;
SELECT ticket() FROM generate_series(1, 5) LIMIT 2;
SELECT count(*) FROM ticket();
SELECT count(*) FROM (SELECT ticket() FROM log) s;
SELECT g, d FROM generate_series(1, 3) g, drawn() d;
SELECT g FROM generate_series(1, 3) g WHERE ticket() > 0;
TABLE counter;
SELECT note(1) / 0;
SELECT so_far();
SELECT sneaky();
BEGIN READ ONLY;
SELECT ticket();
ROLLBACK;

-- The body runs with the caller's rights.
CREATE ROLE function_caller;
CREATE ROLE function_owner;
CREATE FUNCTION guarded() RETURNS int IMMUTABLE RETURN 1;
CREATE FUNCTION around() RETURNS int LANGUAGE sql AS 'SELECT guarded()';
CREATE FUNCTION frozen() RETURNS bigint RETURN (SELECT count(*) FROM log);
CREATE VIEW through AS SELECT guarded();
CREATE VIEW counted AS SELECT so_far();
CREATE TABLE open (n int DEFAULT guarded());
GRANT ALL ON through, counted, open TO function_caller;
REVOKE EXECUTE ON FUNCTION guarded FROM PUBLIC;
SELECT around(), frozen(), * FROM counted;
SET ROLE function_caller;
SELECT so_far();
SELECT frozen();
SELECT ticket();
TABLE counted;
SELECT guarded();
SELECT guarded() FROM open;
SELECT around();
TABLE through;
INSERT INTO open DEFAULT VALUES;
CREATE FUNCTION mine() RETURNS int RETURN 1;
DROP FUNCTION guarded;
ALTER FUNCTION guarded STABLE;
COMMENT ON FUNCTION guarded IS 'x';
RESET ROLE;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO function_caller;
GRANT CREATE ON SCHEMA public TO function_caller, function_owner;
GRANT SELECT ON FUNCTION guarded TO function_caller;
ALTER FUNCTION guarded OWNER TO function_owner;
SELECT proacl, has_function_privilege('function_caller', 'guarded()', 'EXECUTE') FROM pg_proc WHERE proname = 'guarded';
SET ROLE function_caller;
SELECT around(), * FROM through;
CREATE OR REPLACE FUNCTION guarded() RETURNS int RETURN 2;
CREATE FUNCTION mine() RETURNS int LEAKPROOF RETURN 1;
-- Whoever refreshes a view, its functions run as its owner, also after a cascade has run as another.
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child (id int REFERENCES parent ON DELETE SET NULL);
CREATE FUNCTION who() RETURNS name LANGUAGE sql AS 'INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1); DELETE FROM parent; SELECT current_user';
CREATE MATERIALIZED VIEW whose AS SELECT who() WITH NO DATA;
RESET ROLE;
REFRESH MATERIALIZED VIEW whose;
TABLE whose;
-- They leave no setting behind, and cannot take back the role that the session has put aside.
CREATE OR REPLACE FUNCTION who() RETURNS name LANGUAGE sql AS $$ SELECT set_config('search_path', 'trap', false)::name $$;
REFRESH MATERIALIZED VIEW whose;
SHOW search_path;
CREATE OR REPLACE FUNCTION who() RETURNS name LANGUAGE sql AS $$ SELECT set_config('role', 'none', false)::name $$;
SET ROLE function_caller;
REFRESH MATERIALIZED VIEW whose;
RESET ROLE;
DROP ROLE function_owner;
DROP OWNED BY function_caller, function_owner CASCADE;
DROP ROLE function_caller, function_owner;

-- A transaction has one number, and a later one a higher.
BEGIN;
CREATE TABLE numbered AS SELECT txid_current() AS id;
SELECT id = txid_current(), pg_current_xact_id()::text = id::text, pg_typeof(pg_current_xact_id()) FROM numbered;
COMMIT;
SELECT id < txid_current() FROM numbered;

-- A statement does not see what its functions insert, also into a table that is new.
BEGIN;
CREATE TABLE growing (id serial PRIMARY KEY);
CREATE FUNCTION grow() RETURNS int LANGUAGE sql AS 'INSERT INTO growing SELECT FROM generate_series(1, 10) RETURNING 1';
CREATE FUNCTION grown() RETURNS bigint STABLE RETURN (SELECT count(*) FROM growing);
SELECT grow(), grown();
SELECT count(grow()), grown() FROM growing;
SELECT grown();
-- Nor does a cursor see what is inserted after it was opened.
DECLARE earlier CURSOR FOR SELECT count(*), grown() FROM growing;
INSERT INTO growing SELECT FROM generate_series(1, 10);
FETCH earlier;
ROLLBACK;
