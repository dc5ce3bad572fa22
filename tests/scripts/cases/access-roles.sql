-- Roles, their members, and who a session is. Roles are the server's, so each is dropped again.
\set VERBOSITY default
\set ECHO queries
CREATE ROLE r_group;
CREATE USER r_ann PASSWORD 'secret' CONNECTION LIMIT 3 VALID UNTIL '2099-01-01' IN ROLE r_group;
CREATE ROLE r_bob LOGIN NOINHERIT CREATEDB VALID UNTIL 'infinity';
CREATE ROLE r_boss CREATEROLE ROLE r_bob;
CREATE ROLE "r_Odd one" SUPERUSER ADMIN r_ann;
COMMENT ON ROLE r_ann IS 'first';
\du+ r_*
CREATE ROLE r_ann;
CREATE ROLE pg_mine;
CREATE ROLE public;
CREATE ROLE r_x LOGIN NOLOGIN;
CREATE ROLE r_x CONNECTION LIMIT -2;
CREATE ROLE r_x VALID UNTIL 'soon';
CREATE ROLE r_x IN ROLE r_none;
ALTER ROLE r_none LOGIN;
ALTER ROLE pg_monitor LOGIN;
DROP ROLE r_none;
DROP ROLE IF EXISTS r_none;
DROP ROLE current_user;
DROP ROLE postgres;
DROP ROLE pg_monitor;
DROP ROLE "r_Odd one";

-- Passwords
SELECT rolname, rolpassword ~ '^SCRAM-SHA-256\$4096:' FROM pg_authid WHERE rolname ~ '^r_' ORDER BY 1;
ALTER ROLE r_bob PASSWORD 'SCRAM-SHA-256$4096:c2FsdHNhbHRzYWx0c2FsdA==$AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=';
SELECT passwd, valuntil FROM pg_shadow WHERE usename = 'r_bob';
ALTER ROLE r_bob PASSWORD '';
SELECT passwd FROM pg_shadow WHERE usename = 'r_bob';
-- The verifier of an empty password
ALTER ROLE r_bob PASSWORD 'SCRAM-SHA-256$4096:hpFyHTUsSWcR7O9P$LgZFIt6Oqdo27ZFKbZ2nV+vtnYM995pDh9ca6WSi120=:qVV5NeluNfUPkwm7Vqat25RjSPLkGeoZBQs6wVv+um4=';
SELECT passwd FROM pg_shadow WHERE usename = 'r_bob';
SELECT usename, passwd, usecreatedb FROM pg_user WHERE usename ~ '^r_' ORDER BY 1;

-- Transactions
BEGIN;
CREATE ROLE r_brief;
SAVEPOINT one;
ALTER ROLE r_brief RENAME TO r_briefer;
ROLLBACK TO one;
SELECT to_regrole('r_brief'), to_regrole('r_briefer');
ROLLBACK;
SELECT 'r_brief'::regrole;

-- Membership
GRANT r_ann TO r_group;
GRANT r_group TO r_group;
GRANT r_group TO r_ann;
GRANT r_group TO public;
GRANT pg_database_owner TO r_ann;
REVOKE r_group FROM r_bob;
GRANT r_group TO r_ann WITH ADMIN OPTION;
ALTER GROUP r_group ADD USER r_boss;
SELECT roleid::regrole::text, member::regrole::text, grantor::regrole, admin_option
  FROM pg_auth_members WHERE member::regrole::text ~ '^r_' ORDER BY 1, 2;
SELECT pg_has_role('r_bob', 'r_group', 'member'), pg_has_role('r_bob', 'r_group', 'usage'),
  pg_has_role('r_ann', 'r_group', 'usage'), pg_has_role('r_ann', 'r_group', 'member with admin option');

-- SET ROLE and SET SESSION AUTHORIZATION
SET SESSION AUTHORIZATION r_ann;
SELECT current_user, session_user, current_setting('is_superuser'), current_setting('role');
SELECT * FROM information_schema.enabled_roles ORDER BY 1;
SET ROLE r_bob;
SET ROLE postgres;
SELECT set_config('role', 'postgres', false);
SET ROLE r_none;
SET ROLE r_group;
SELECT current_user, current_role, user, session_user;
RESET ALL;
SHOW role;
RESET ROLE;
BEGIN;
SET LOCAL ROLE r_group;
SELECT current_user;
COMMIT;
BEGIN;
SET ROLE r_group;
ROLLBACK;
SELECT current_user;
SET session_replication_role = origin;

-- What a plain role may do to roles
SELECT count(*) FROM pg_authid;
SELECT count(*) FROM pg_shadow;
SELECT rolpassword FROM pg_roles WHERE rolname = 'r_ann';
CREATE ROLE r_x;
ALTER ROLE r_ann PASSWORD 'other';
ALTER ROLE current_user SET work_mem = '1MB';
ALTER ROLE r_ann CREATEDB;
ALTER ROLE r_ann SUPERUSER;
ALTER ROLE r_ann VALID UNTIL 'infinity';
ALTER ROLE r_bob PASSWORD 'mine';
ALTER ROLE r_bob SET work_mem = '1MB';
ALTER ROLE r_bob RENAME TO r_x;
ALTER ROLE r_ann RENAME TO r_x;
COMMENT ON ROLE r_bob IS 'no';
DROP ROLE r_bob;
GRANT r_boss TO r_ann;
GRANT r_group TO r_bob;
REVOKE r_group FROM r_bob;
CREATE DATABASE r_db;

-- And one with CREATEROLE
SET SESSION AUTHORIZATION r_boss;
CREATE ROLE r_x SUPERUSER;
CREATE ROLE r_x REPLICATION;
CREATE ROLE r_x BYPASSRLS;
CREATE ROLE r_x LOGIN;
ALTER ROLE r_x RENAME TO r_y;
ALTER ROLE postgres PASSWORD 'mine';
ALTER ROLE postgres SET work_mem = '1MB';
ALTER ROLE postgres RENAME TO r_x;
GRANT postgres TO r_boss;
GRANT r_y TO r_ann GRANTED BY r_bob;
GRANT r_y TO r_ann;
DROP ROLE r_y;
DISCARD ALL;
SELECT session_user;

-- Stored settings
ALTER ROLE r_ann SET search_path = "My schema", public;
ALTER ROLE r_ann SET timezone = 'Europe/Paris';
ALTER ROLE r_ann SET statement_timeout = 'never';
ALTER ROLE r_ann SET nothing = 1;
ALTER ROLE r_ann RESET work_mem;
ALTER ROLE r_ann IN DATABASE postgres SET app.tenant = 7;
\drds r_*
SELECT rolconfig FROM pg_roles WHERE rolname = 'r_ann';
ALTER ROLE r_ann RESET ALL;
\drds r_*

DROP ROLE r_group;
\du r_*
DROP ROLE r_ann, r_bob, r_boss;
