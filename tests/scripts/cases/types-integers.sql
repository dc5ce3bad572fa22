-- Booleans, integers and oids: spellings, limits and overflow.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT format('SELECT %L::bool', v) FROM unnest(ARRAY['t', ' TRUE ', 'ye', 'of', 'on', 'o', '0', '', '2', 'truex']) v \gexec
SELECT format('SELECT %L::int4', v) FROM unnest(ARRAY[' +12 ', '-0', '000000000000000000000007', '2147483647', '2147483648', '-2147483648', '-2147483649', '', '1.0', '1e3', '0x10', '1 2', '-']) v \gexec
SELECT format('SELECT %L::int8', v) FROM unnest(ARRAY['9007199254740993', '9223372036854775807', '9223372036854775808', '-9223372036854775808', '99999999999999999999999']) v \gexec
SELECT '32768'::int2;
SELECT '4294967295'::oid, '-1'::oid, (-1)::oid, 4294967295::oid::int4, 7::oid = 7, 7::oid::int8;
SELECT 4294967296::oid;
SELECT 32767::int2 + 1::int2;
SELECT 32767::int2 + 1, pg_typeof(1::int2 + 1::int2), pg_typeof(1::int2 * 1::int8), pg_typeof(1 % 1::int8), pg_typeof(1::int2 & 1);
SELECT 2147483647 + 1;
SELECT 65536 * 65536;
SELECT (-2147483648)::int4 / -1;
SELECT (-2147483648)::int4 % -1, -7 / 2, -7 % 2, 7 % -2, 0 * -1, -1 / 2, (-4 % 2)::float8;
SELECT abs((-2147483648)::int4);
SELECT 1 / 0;
SELECT 1::int8 % 0;
SELECT 9007199254740991 + 2, 9007199254740993 - 2, 94906267::int8 * 94906267, 9007199254740993 / 3, 9007199254740993 % 10, 9007199254740991 / 3;
SELECT 9223372036854775807 + 1;
SELECT -9223372036854775807 - 1, 9007199254740993 = 9007199254740992, 9007199254740993 - 2 = 9007199254740991, 1::int2 < 9007199254740993;
SELECT -('-9223372036854775808'::int8);
SELECT 4294967296 * 4294967296;
SELECT 5 & 3, 5 | 3, 5 # 3, ~5, 1 << 31, 1 << 32, -8 >> 1, 1::int8 << 63, 1::int2 << 15, 1::int2 << 16, @ -3;
SELECT gcd(12, -18), lcm(4, 6), gcd(0, 0), mod(9, 4), to_hex(-1), to_hex(-1::int8), to_hex(255);
SELECT lcm(2147483647, 2147483646);
SELECT 2.5::int, 3.5::int, (-2.5)::int, 2.5::float8::int, 3.5::float8::int, (-0.4)::float8::int, 1e18::float8::int8;
SELECT 9223372036854775807::float8::int8;
SELECT 'NaN'::float8::int;
SELECT 'NaN'::numeric::int;
SELECT 'Infinity'::numeric::int8;
SELECT 70000::int2;
SELECT 5::bool, true::int, true::text, true || 'x', concat(true), false < true;
SELECT 1::int8::bool;
