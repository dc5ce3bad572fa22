-- The views of statistics, time zones and functions, and exported snapshots.
CREATE TABLE counted AS SELECT n AS id, n % 3 AS kind, n % 50 AS half FROM generate_series(1, 100) n;
SELECT count(*) FROM pg_stats WHERE tablename = 'counted';
ANALYZE counted;
SELECT schemaname, attname, inherited, n_distinct FROM pg_stats WHERE tablename = 'counted' ORDER BY 2;
SELECT numbackends, xact_commit >= 0 FROM pg_stat_database WHERE datname = current_database();
SELECT name, utc_offset, is_dst FROM pg_timezone_names WHERE name IN ('UTC', 'Asia/Kolkata', 'America/Phoenix', 'Mars/Base') ORDER BY 1;
SELECT routine_schema, routine_type, data_type, is_deterministic, count(*)
FROM information_schema.routines r WHERE routine_name = 'starts_with' GROUP BY 1, 2, 3, 4;
SELECT ordinal_position, parameter_mode, p.data_type FROM information_schema.parameters p JOIN information_schema.routines USING (specific_name)
WHERE routine_name = 'repeat' ORDER BY 1;
SELECT count(*) FROM information_schema.routines WHERE routine_schema = 'public';
SELECT name, default_version, installed_version FROM pg_available_extensions WHERE name = 'citext';
SET TRANSACTION SNAPSHOT '1-1-1';
BEGIN ISOLATION LEVEL REPEATABLE READ;
SET TRANSACTION SNAPSHOT '1-1-1';
ROLLBACK;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT pg_export_snapshot() AS name \gset
SET TRANSACTION SNAPSHOT :'name';
ROLLBACK;
