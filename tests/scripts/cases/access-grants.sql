-- GRANT, REVOKE, ownership and default privileges, and how the catalogs show them.
\set VERBOSITY default
\set ECHO queries
CREATE ROLE g_ann;
CREATE ROLE g_bob;
CREATE ROLE "g_Cy d";
CREATE ROLE g_team ROLE g_bob;
SET ROLE g_ann;
CREATE TABLE t ();
\set VERBOSITY sqlstate
CREATE SCHEMA s;
CREATE TEMP TABLE allowed ();
DROP TABLE allowed;
\set VERBOSITY default
RESET ROLE;
CREATE SCHEMA s AUTHORIZATION g_ann;
SET search_path = s;
SET ROLE g_ann;
CREATE TABLE t (id serial PRIMARY KEY, a int, b int);
CREATE VIEW v AS SELECT a FROM t;
CREATE TYPE mood AS ENUM ('fine');
GRANT USAGE ON SCHEMA s TO PUBLIC;
GRANT ALL ON SCHEMA s TO g_team;
\dn+

-- Bad grants
GRANT SELECT ON nothing TO g_bob;
GRANT SELECT ON t TO g_none;
GRANT FLY ON t TO g_bob;
GRANT USAGE ON t TO g_bob;
GRANT CONNECT ON t TO g_bob;
GRANT SELECT ON SCHEMA s TO g_bob;
GRANT INSERT ON SEQUENCE t_id_seq TO g_bob;
GRANT USAGE ON SEQUENCE t TO g_bob;
GRANT SELECT ON t_pkey TO g_bob;
GRANT DELETE (a) ON t TO g_bob;
GRANT SELECT (z) ON t TO g_bob;
GRANT SELECT ON t TO PUBLIC WITH GRANT OPTION;
GRANT SELECT ON t TO g_bob GRANTED BY g_team;
GRANT INSERT, SELECT ON t_id_seq TO g_bob;

-- Only an owner changes things
SET ROLE g_bob;
GRANT SELECT ON t TO g_bob;
ALTER TABLE t ADD c int;
ALTER TABLE t RENAME TO u;
ALTER TABLE t RENAME a TO z;
ALTER TABLE t OWNER TO g_bob;
ALTER TABLE t SET SCHEMA public;
ALTER INDEX t_pkey RENAME TO u;
ALTER SEQUENCE t_id_seq RESTART;
ALTER TYPE mood ADD VALUE 'bad';
ALTER SCHEMA s RENAME TO z;
ALTER SCHEMA s OWNER TO g_bob;
ALTER DATABASE postgres RENAME TO z;
ALTER DATABASE postgres SET work_mem = '1MB';
CREATE INDEX ON t (a);
CREATE OR REPLACE VIEW v AS SELECT 1 AS a;
COMMENT ON TABLE t IS 'mine';
COMMENT ON SCHEMA s IS 'mine';
DROP TABLE t;
DROP VIEW v;
DROP TYPE mood;
DROP SCHEMA s CASCADE;
DROP DATABASE postgres;
DROP OWNED BY g_ann;
REASSIGN OWNED BY g_ann TO g_bob;
ALTER DEFAULT PRIVILEGES FOR ROLE g_ann GRANT SELECT ON TABLES TO g_bob;
ANALYZE t;
VACUUM t;
CREATE TABLE bobs (a int);
ALTER TABLE bobs OWNER TO g_ann;
ALTER TABLE bobs OWNER TO g_team;
ALTER TABLE bobs ADD b int;
SET ROLE g_ann;
DROP TABLE bobs;

-- Grant options
GRANT SELECT, UPDATE ON t TO g_team WITH GRANT OPTION;
GRANT INSERT ON t TO g_team;
SET ROLE g_bob;
GRANT SELECT, INSERT ON t TO "g_Cy d" WITH GRANT OPTION;
GRANT DELETE ON t TO "g_Cy d";
GRANT UPDATE (a) ON t TO "g_Cy d";
REVOKE DELETE ON t FROM g_team;
SET ROLE "g_Cy d";
GRANT SELECT ON t TO g_team WITH GRANT OPTION;
GRANT ALL ON t TO PUBLIC;
SELECT grantor, grantee, privilege_type, is_grantable FROM information_schema.table_privileges
  WHERE table_name = 't' ORDER BY 1, 2, 3;
\dp
SET ROLE g_ann;
REVOKE SELECT ON t FROM g_team;
REVOKE GRANT OPTION FOR SELECT ON t FROM g_team CASCADE;
\dp t
SELECT grantor::regrole, grantee::regrole, privilege_type, is_grantable
  FROM pg_class, aclexplode(relacl) WHERE relname = 't' AND grantee = 'g_team'::regrole;
SELECT has_table_privilege('g_bob', 't', 'select'), has_table_privilege('g_bob', 't', 'delete, truncate'),
  has_table_privilege('g_bob', 't', 'UPDATE WITH GRANT OPTION'), has_table_privilege('public', 't', 'select'),
  has_table_privilege('t', 'trigger with grant option'), has_table_privilege(1, 'select'),
  has_table_privilege('pg_class', 'select'), has_table_privilege('pg_authid', 'select');
SELECT has_column_privilege('g_Cy d', 't', 'a', 'update'), has_column_privilege('g_Cy d', 't', 'b', 'update'),
  has_any_column_privilege('g_Cy d', 't', 'update'), has_column_privilege('t', 9::int2, 'select');
SELECT has_schema_privilege('public', 'create'), has_schema_privilege('g_bob', 's', 'create'),
  has_database_privilege('postgres', 'connect'), has_database_privilege('postgres', 'create'),
  has_sequence_privilege('g_bob', 't_id_seq', 'usage'), has_type_privilege('g_bob', 'mood', 'usage');
SELECT has_table_privilege('t', 'usage');
SELECT has_table_privilege('g_none', 't', 'select');
SELECT has_sequence_privilege('t', 'usage');
REVOKE USAGE ON TYPE mood FROM PUBLIC;
SET ROLE g_bob;
CREATE TABLE feeling (now mood);

-- Default privileges
SET ROLE g_ann;
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO g_bob;
ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT INSERT ON TABLES TO g_bob, "g_Cy d";
ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT USAGE ON SEQUENCES TO g_team;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT USAGE ON SCHEMAS TO g_bob;
ALTER DEFAULT PRIVILEGES GRANT USAGE ON TABLES TO g_bob;
CREATE TABLE later (id serial);
\dp later*
ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO PUBLIC;
\ddp

-- Changing owners
RESET ROLE;
\set VERBOSITY terse
DROP ROLE "g_Cy d";
\set VERBOSITY default
CREATE ROLE g_brief;
GRANT SELECT (a) ON t TO g_brief;
ALTER VIEW v OWNER TO g_brief;
DROP ROLE g_brief;
REASSIGN OWNED BY g_brief TO g_ann;
DROP OWNED BY g_brief;
DROP ROLE g_brief;
ALTER SEQUENCE t_id_seq OWNER TO g_bob;
ALTER INDEX t_pkey OWNER TO g_bob;
ALTER TABLE t OWNER TO g_team;
ALTER TABLE t ADD c serial;
CREATE SEQUENCE loose OWNED BY t.a;
\d
\di
\dp t*
REASSIGN OWNED BY g_ann TO g_bob;
REASSIGN OWNED BY postgres TO g_bob;
\dn
\dT+
DROP OWNED BY g_ann, "g_Cy d";
DROP ROLE g_ann, "g_Cy d";
\dp
\ddp
\set VERBOSITY sqlstate
DROP OWNED BY g_team;
DROP OWNED BY g_team, g_bob;
DROP ROLE g_team, g_bob;
\dn
