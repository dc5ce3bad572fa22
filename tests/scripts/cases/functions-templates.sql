-- to_char, to_date, to_timestamp and to_number.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SET TIME ZONE 'America/New_York';
SELECT to_char(timestamptz '2021-01-03 00:04:05.678912', f), to_char(timestamp '0044-03-12 15:00 BC', f) FROM unnest(ARRAY['YYYY-MM-DD"T"HH24:MI:SS.MS', 'yyyy mm dd hh12 am P.M. US FF2 SSSS', 'Month MONTH month Mon Day DY dy|', 'FMMonth FMDDth, FMYYYY FMHH12 DDTH', 'Y,YYY YYY YY Y BC a.d. CC Q', 'IYYY-IW-ID IDDD DDD D W WW J RM rm', 'TZ tz OF TZH:TZM', '"a \"q\"" \" 😀', '']) f;
SELECT to_char(interval '1 year 2 months 3 days 40:05:06', 'YYYY MM DD HH24 HH MI SS'), to_char(interval '-90 min', 'HH24:MI'), to_char(date '2024-01-01', 'Dy'), to_char(time '13:00', 'HH12 PM'), to_char(timestamp 'infinity', 'YYYY');
SELECT to_char(interval '1 day', 'Day');
SELECT format('SELECT to_timestamp(%L, %L)', t, f) FROM (VALUES ('05 Dec 2000', 'DD Mon YYYY'), ('20240229 1:02:03.45 pm', 'YYYYMMDD HH:MI:SS.MS AM'), ('  2024/1/2', 'YYYY-MM-DD'), ('2024-01-02T03:04:05 -05:30', 'YYYY-MM-DD"T"HH24:MI:SS TZH:TZM'), ('2024 -08', 'YYYY TZH'), ('69 march', 'YY Month'), ('70', 'YY'), ('2024 060', 'YYYY DDD'), ('2020-53-7', 'IYYY-IW-ID'), ('2451187', 'J'), ('44 BC', 'YYYY BC'), ('Monday 1st Jan 2024', 'Day DDth Mon YYYY'), ('', ''), ('2023-02-29', 'YYYY-MM-DD'), ('2024 13', 'YYYY HH'), ('2024 24', 'YYYY HH24'), ('x', 'YYYY'), ('202', 'YYYYMM'), ('Foo 1', 'Mon DD'), ('2024 2025', 'YYYY YYYY'), ('2024 1', 'YYYY IW'), ('UTC', 'TZ')) v (t, f) \gexec
SELECT to_date('31/12/1999 23:00', 'DD/MM/YYYY HH24:MI');
SELECT f, to_char(0, f), to_char(-0.1, f), to_char(12, f), to_char(-1234.567, f), to_char(1.5::float8, f) FROM unnest(ARRAY['9999', '0000', '9099', '99.99', '90.99', 'FM9999.99', 'FM9990.00', 'FM9999.90', '9,999.99', 'FM9G999D9', 'S9999', '9999S', '9999.9S', 'MI9999', '9999MI', 'FM9999MI', 'PL9999', 'SG9999', '9999PR', 'L9999', '$9999', '9999V99', '"n="9999 %', '.99', '9999.', '']) f;
SELECT to_char('NaN'::numeric, '9999.9'), to_char(1, '9th'), to_char(12, 'FM99TH'), to_char(123456789012345678, 'FM999,999,999,999,999,999'), to_char(0.1::float8, '0.99999999999999999999'), to_char(2.5::float8, '9');
SELECT to_char(1, '9.9.9');
SELECT to_number('12,454.8-', '99G999D9S'), to_number('-1.239', '9.99'), to_number('$1,234.50', 'L9,999.99'), to_number('<12>', '99PR'), to_number('12345', '999');
SELECT to_number('x', '9');
