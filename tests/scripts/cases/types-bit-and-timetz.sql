-- Bit strings
SELECT B'1010', X'1F', B'', '101'::bit, '101'::bit(5), '101'::varbit(2), 'x0f'::varbit, pg_typeof(B'1');
SELECT '12'::varbit;
SELECT 5::bit(4), (-2)::bit(40), 300::bit(8), 5::bit, B'1101'::int, ('x' || 'ffffffffffffffff')::bit(64)::bigint, X'80000000'::int;
SELECT X'180000000'::int;
SELECT B'1100' & B'1010', B'1100' | B'1010', B'1100' # B'1010', ~B'1100', B'1101' << 1, B'1101' >> 2, B'1101' << -9, B'1' || B'01';
SELECT B'1' & B'10';
SELECT length(B'101'), octet_length(B'101'), bit_count(B'101'), position(B'01' IN B'1101'), substring(B'110011' FROM 2 FOR 3), get_bit(B'10', 0), set_bit(B'10', 1, 1);
SELECT get_bit(B'10', 2);
CREATE TABLE flags (fixed bit(3) DEFAULT B'101', free varbit(9) PRIMARY KEY DEFAULT '0', one bit);
INSERT INTO flags (free) VALUES (''), ('0'), ('00'), ('1'), ('011111111');
INSERT INTO flags VALUES ('10', '11');
INSERT INTO flags VALUES ('100', '1111111111');
SELECT * FROM flags WHERE free >= '0' ORDER BY free DESC;
\d flags
SELECT column_name, data_type, character_maximum_length FROM information_schema.columns WHERE table_name = 'flags' ORDER BY 1;

-- time with time zone
SET TimeZone = 'Asia/Kolkata';
SELECT v::timetz, v::timetz(1), v::timetz::time
FROM unnest('{10:00,10:00:01.26Z,24:00-08,10:00 PST,1:02 pm +05:30:10,2020-07-01 10:00 Europe/Paris,allballs}'::text[]) v;
SELECT '10:00 Europe/Paris'::timetz;
SELECT '25:00+01'::timetz;
SELECT '10:00'::time::timetz, '2020-01-01 00:00Z'::timestamptz::timetz, pg_typeof(CURRENT_TIME), CURRENT_TIME(0) = now()::timetz(0);
SELECT t + interval '15 hours', t - interval '11 hours', date '2020-01-01' + t, t AT TIME ZONE 'UTC', t AT TIME ZONE interval '-9:30',
  extract(hour FROM t), extract(timezone FROM t), extract(epoch FROM t), date_part('timezone_minute', t), to_json(t)
FROM (SELECT timetz '10:00+02:30' AS t) one;
CREATE TABLE opening (at time(0) with time zone PRIMARY KEY, noted timetz DEFAULT CURRENT_TIME);
INSERT INTO opening VALUES ('10:00+00'), ('11:00+01'), ('09:00-02'), ('00:10:00.6+05');
SELECT at, at = '10:00Z', at < '10:00Z' FROM opening ORDER BY at;
SELECT min(at), max(at) FROM opening WHERE at > '00:00Z';
\d opening
