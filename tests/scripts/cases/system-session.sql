-- What a session can ask about itself.
\set ECHO queries
\set VERBOSITY default
SELECT version() LIKE 'PostgreSQL 15.%' AS version, current_user, session_user, user, current_database() = current_catalog AS database, pg_backend_pid() > 0 AS pid;
SELECT current_schema, current_schemas(true), current_schemas(false);
CREATE SCHEMA app;
SELECT set_config('search_path', 'missing, app, public', false);
SELECT current_schema(), current_schemas(true);
SELECT set_config('search_path', '', false);
SELECT current_schema() IS NULL AS none, current_schemas(true);
SELECT set_config('search_path', NULL, false);
SELECT current_setting('app.missing');
SELECT current_setting('app.missing', true) IS NULL AS missing, current_setting('transaction_isolation', true);
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT set_config('app.user', 'ann', true), set_config('lock_timeout', '2000', false);
SELECT current_setting('app.user'), current_setting('LOCK_TIMEOUT');
SELECT name, setting, unit, vartype, context FROM pg_settings WHERE name IN ('lock_timeout', 'transaction_isolation') ORDER BY name;
SELECT state, xact_start <= query_start AS ordered, backend_start <= xact_start AS started, wait_event, usename, datname = current_database() AS here, left(query, 12) FROM pg_stat_activity WHERE pid = pg_backend_pid();
COMMIT;
SELECT current_setting('app.user'), current_setting('lock_timeout');
SELECT set_config(NULL, 'x', false);
SELECT set_config('lock_timeout', 'soon', false);
SELECT pg_sleep(0.001), pg_sleep(-1), pg_sleep(NULL) IS NULL AS strict;
SET statement_timeout = 20;
SELECT pg_sleep('infinity');
RESET statement_timeout;
SELECT pg_blocking_pids(pg_backend_pid()), pg_blocking_pids(2147483647);
SELECT pg_cancel_backend(2147483647), pg_terminate_backend(2147483647);
SELECT pg_cancel_backend(pg_backend_pid());
