-- Which function or operator a call means, and the errors when none or many do.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT pg_typeof('a'), pg_typeof(NULL), pg_typeof(1 + '1'), pg_typeof(1 + 1.0), pg_typeof(1.0 + 1::float4), pg_typeof(2 ^ 2), pg_typeof(2 ^ 2.0), pg_typeof(abs('1')), pg_typeof('a' || 1), pg_typeof(now() - '2000-01-01'), pg_typeof(now() + '1 day');
SELECT pg_typeof(coalesce(1, 1::int8, 1.0)), pg_typeof(coalesce(1.0, 1::float4)), pg_typeof(coalesce('a'::varchar, 'b'::text)), pg_typeof(coalesce(NULL, NULL)), pg_typeof(greatest(current_date, now())), pg_typeof(ARRAY[1, 2.0]);
\set VERBOSITY sqlstate
SELECT coalesce(1, 'a'::text);
SELECT coalesce(current_date, time '12:00');
\set VERBOSITY default
SELECT '1' + '1';
SELECT - '1';
SELECT 1 = '1'::text;
SELECT 1 || 1;
SELECT - true;
SELECT 1 LIKE '1';
SELECT lower(1);
SELECT no_such_function(1, 'a');
SELECT substr('abc', 1::int8);
SELECT date_trunc('day', '2024-01-01');
SELECT sum('1');
SELECT max(true);
SELECT to_json('a');
SELECT now()::int;
SELECT date(timestamp '2024-01-02 03:04'), int4('12'), text(12), float8(1);
SELECT 'int'::regtype, 'character varying(3)[]'::regtype, 'timestamp(3) with time zone'::regtype::oid, '"char"'::regtype, 25::regtype, to_regtype('nothing'), pg_typeof(1) = 'integer'::regtype, pg_typeof(1)::text;
SELECT format_type(1700, 655366), format_type(1043, 14), format_type(1042, -1), format_type(1042, NULL), format_type(1185, 3), format_type(1186, 470286339), format_type(1, NULL), num_nulls(1, NULL, 'a'), num_nonnulls(1, NULL);
