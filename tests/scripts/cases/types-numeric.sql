-- Numeric: exact digits, result scales, modifiers and special values.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT format('SELECT %L::numeric', v) FROM unnest(ARRAY[' 1.500 ', '-0.00', '.5', '5.', '1e3', '1.5e-3', '1.50e1', '0e5', 'NaN', '-inf', '.', '', '1e', '1,5', '1e131072', '1e-16384']) v \gexec
SELECT 0.1 + 0.2, 1.10 - 1.1, 1.10 * 2.00, 123456789012345678901234567890 * 987654321098765432109876543210, -7.5 % 2, 7 % 0.3, div(-7.5, 2);
SELECT a, b, a / b FROM unnest(ARRAY[0, 1, -2, 9999, 10000, 0.00007, 123456789.123, 1e30]) a, unnest(ARRAY[3, 0.7, 10000, -1e-20, 1.000000000000000000001]) b ORDER BY 1, 2;
SELECT 1.0 / 0;
SELECT 1.0 % 0;
SELECT 1e131071 * 10;
SELECT a, b, a + b, a * b, a / b, a % b, a = b, a < b FROM unnest('{NaN,Infinity,-Infinity,0,-4.2}'::numeric[]) a, unnest('{NaN,Infinity,-2}'::numeric[]) b ORDER BY 1, 2;
SELECT v, round(v), round(v, 1), round(v, -1), trunc(v, 1), ceil(v), floor(v), sign(v), abs(v), scale(v), min_scale(v), trim_scale(v) FROM unnest('{0.00,-0.5,14.950,-15.05,100,NaN,-Infinity}'::numeric[]) v;
SELECT round(1.5, 4), round(1234.5, -2000000000), 1.005::numeric(3, 2), 1234::numeric(2, -2), 0.00123::numeric(2, 4), 'NaN'::numeric(3), 7::numeric(5, 2);
SELECT 9.995::numeric(3, 2);
SELECT 1::numeric(2, 2);
SELECT 0.1::numeric(2, 4);
SELECT 'Infinity'::numeric(3);
SELECT 1::numeric(0);
SELECT 1::numeric(1, 1001);
SELECT count(DISTINCT v) FROM unnest(ARRAY[1, 1.0, 1.00, 10, 0, 0.0]) v;
SELECT v, sqrt(v), ln(v), log(v), log(2, v) FROM unnest(ARRAY[1, 2, 0.5, 100, 0.99999, 1.0000001, 0.00000001, 123456789.123, 1e40]) v;
SELECT v, exp(v) FROM unnest('{0,1,-1,0.001,50.5,-50.5,NaN,-Infinity}'::numeric[]) v;
SELECT a, b, a ^ b FROM unnest(ARRAY[1, 2, 0.5, 1.05, 123.456]) a, unnest(ARRAY[0, 2, -3, 17, 0.5, -2.25, 30.1]) b ORDER BY 1, 2;
SELECT 0.0 ^ 0, 0.0 ^ 2.5, (-2.0) ^ 3, 1.000000001 ^ 2000000000, 1.0 ^ 'NaN', 0.5 ^ 'Infinity', '-Infinity'::numeric ^ 3, 2.0 ^ -2000000000;
SELECT 100 ^ 0.5, 10000 ^ 0.5, 1e-20 ^ 0.7, 1000000 ^ 1.5;
SELECT (-2.0) ^ 0.5;
SELECT 10.0 ^ 2000000000;
SELECT exp(6000.0);
SELECT log(1.0, 5);
SELECT factorial(0), factorial(25), gcd(1.5, 0.25), lcm(1.5, 0.25), width_bucket(5.35, 0.024, 10.06, 5), width_bucket(3.0, 10, 0, 5);
SELECT width_bucket(1.0, 1, 1, 1);
SELECT pg_size_pretty(v) FROM unnest(ARRAY[0, 10239, 10240, -10752, 10485247, 10485248, 9223372036854775807]) v;
