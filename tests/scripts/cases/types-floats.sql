-- Floats: shortest output, special values and range errors.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT v::float8 FROM unnest(ARRAY['0', '-0', '.5', '5.', '1e14', '1e15', '123456789012345678', '0.0001', '0.00001', '1e23', '8.41e21', '5e-324', '1.7976931348623157e308', 'nan', '-INF', ' +Infinity ']) v;
SELECT v::float4 FROM unnest(ARRAY['0.1', '100000', '1000000', '1234567', '16777217', '3.4028235e38', '1e-45', '33554448', '9e9', '2.5e-5', '2097152.25']) v;
SELECT format('SELECT %L::float8', v) FROM unnest(ARRAY['1e309', '1e-400', '', '1e', '1..2', 'infinit']) v \gexec
SELECT '1e39'::float4;
SELECT 1e39::float8::float4;
SELECT 1e-50::float8::float4;
SELECT 0.1::float8 + 0.2, 0.1::float4 + 0.2::float4, 0.1::float4::float8, 0.1::float4 = 0.1, pg_typeof(1::float4 * 2), pg_typeof(1::float4 + 1.0);
SELECT 1e308::float8 * 10;
SELECT 1e-308::float8 / 1e100;
SELECT 1::float8 / 0;
SELECT 'NaN'::float8 / 0, 'Infinity'::float8 * 0, 1 / 'Infinity'::float8, 'NaN'::float8 = 'NaN', 'NaN'::float8 > 'Infinity', 0::float8 = '-0';
SELECT DISTINCT v::float8 + 0 FROM unnest(ARRAY['NaN', '1', '0', '-0', 'NaN', '-Infinity']) v ORDER BY 1;
SELECT round(0.5::float8), round(1.5::float8), round(-2.5::float8), ceil(-0.5::float8), trunc(-1.7::float8), sign(-2::float8), round(7), floor(7);
SELECT 2 ^ 10, 10 ^ -5, 2 ^ 0.5::float8, |/ 16, ||/ 8, exp(1), ln(10), log(1000), pi(), degrees(pi()), radians(90), atan2(1, 1), sin(0), cos(0), cot(0), atanh(1);
SELECT 0 ^ -1;
SELECT (-8) ^ 0.5::float8;
SELECT 10 ^ 400;
SELECT sqrt(-1);
SELECT ln(0);
SELECT log(-1);
SELECT exp(1000);
SELECT asin(2);
SELECT 5.5::float8 % 2;
SELECT round(1.5::float8, 1);
SELECT width_bucket(5.35::float8, 0.024, 10.06, 5), width_bucket(-1::float8, 0, 1, 5), width_bucket(0::float8, 1, 0, 5), random() BETWEEN 0 AND 1;
SELECT 0.1::float8::numeric, 1e20::float8::numeric, (1 / 3::float8)::numeric, 1234567.9::float4::numeric, 1e-7::float8::numeric, 1234565::float4::numeric;
SET extra_float_digits = 0;
SELECT 0.1::float8 + 0.2, pi(), pi()::float4, 1e15::float8, 100000::float4;
SET extra_float_digits = -14;
SELECT 2.5::float8, 25::float8, 0.35::float8;
