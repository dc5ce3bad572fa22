-- Aggregates: result types, scales and overflow.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
CREATE TABLE t (i int, b int8, n numeric, f float8, r float4, d interval, s text);
INSERT INTO t VALUES (2147483647, 9223372036854775807, 1.5, 0.1, 0.1, '1 month', 'b'), (2147483647, 9223372036854775807, 2.25, 0.2, 0.2, '1 day', NULL), (-4, 1, -7, 5, 0.3, '1 hour', 'a'), (NULL, NULL, NULL, NULL, NULL, NULL, '');
SELECT sum(i), sum(b), sum(n), sum(f), sum(r), sum(d), avg(i), avg(b), avg(n), avg(f), avg(r), avg(d), count(s), min(s), max(d) FROM t;
SELECT pg_typeof(sum(i)), pg_typeof(sum(b)), pg_typeof(sum(r)), pg_typeof(avg(i)), pg_typeof(avg(r)), pg_typeof(stddev(i)) FROM t;
SELECT bit_and(i), bit_or(b), bit_xor(i), bool_and(i > 0), bool_or(i > 0), every(i <> 0), string_agg(s, ','), string_agg(s, NULL), string_agg(s::bytea, '\x00') FROM t;
SELECT variance(i), var_pop(n), stddev(n), stddev_pop(b), var_samp(f), stddev_pop(r) FROM t;
-- The last bit of these depends on the processor that PostgreSQL runs on.
SELECT ARRAY[corr(f, n), covar_pop(f, n), covar_samp(f, n), regr_slope(f, n), regr_intercept(f, n), regr_r2(f, n), regr_avgx(f, n), regr_syy(f, n)]::numeric(14, 12)[], regr_count(f, n) FROM t;
SELECT variance(i), var_pop(i), stddev(f), var_pop(f), corr(f, n) FROM t WHERE i < 0;
SELECT sum(i), avg(n), string_agg(s, ''), array_agg(i), json_agg(i), var_pop(f), regr_count(f, f) FROM t WHERE false;
SELECT sum(v), avg(v), variance(v), max(v), var_pop(v::float8) FROM unnest('{1,Infinity}'::numeric[]) v;
SELECT min(v), max(v) FROM unnest(ARRAY[1.0, 1.00]) v;
SELECT sum(v) FROM unnest('{1e308,1e308}'::float8[]) v;
