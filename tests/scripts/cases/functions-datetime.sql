-- Taking dates and times apart, rounding them and making them.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SET TIME ZONE 'America/St_Johns';
CREATE TABLE units AS SELECT unnest(ARRAY['microseconds', 'milliseconds', 'second', 'minute', 'hour', 'day', 'week', 'month', 'quarter', 'year', 'decade', 'century', 'millennium']) u;
SELECT u, date_trunc(u, timestamp '2021-01-03 12:34:56.789123'), date_trunc(u, timestamptz '2024-11-03 04:15:00Z'), date_trunc(u, timestamp '0015-08-17 01:02:03 BC'), date_trunc(u, timestamp 'infinity') FROM units;
SELECT u, date_trunc(u, interval '1234 years 5 months 6 days -07:08:09.123456'), pg_catalog.extract(u, interval '-1234 years -5 months 6 days -37:08:09.123456') FROM units WHERE u <> 'week';
INSERT INTO units SELECT unnest(ARRAY['dow', 'isodow', 'doy', 'isoyear', 'epoch', 'julian']);
SELECT u, pg_catalog.extract(u, timestamp '2021-01-03 12:34:56.789'), date_part(u, timestamptz '2000-12-31 23:00:01.5'), pg_catalog.extract(u, timestamp '0001-12-31 BC'), date_part(u, date '2024-02-29'), date_part(u, timestamp '-infinity') FROM units;
SELECT extract(timezone FROM timestamptz '2024-01-01'), extract(timezone_hour FROM timestamptz '2024-01-01'), extract(timezone_minute FROM timestamptz '2024-01-01'), extract(epoch FROM date '2024-01-01'), extract(epoch FROM interval '1 year 1 month 1.5 s'), extract(epoch FROM time '01:00'), extract(year FROM date 'infinity');
SELECT extract(hour FROM date '2024-01-01');
SELECT extract(day FROM time '01:00');
SELECT extract(timezone FROM timestamp '2024-01-01');
SELECT date_trunc('fortnight', now());
SELECT date_trunc('DAY', timestamptz '2024-01-01 03:00Z', 'Asia/Tokyo'), date_trunc('month', date '2024-02-20'), date_bin('15 min', timestamp '2024-01-01 00:44', '2030-01-01 00:02');
SELECT date_bin('1 month', now(), now());
SELECT age(timestamp '2001-04-10', timestamp '1957-06-13'), age(timestamp '2024-03-01', timestamp '2024-01-31 12:00'), age(date '2023-01-31', date '2024-03-01'), age(current_date::timestamp);
SELECT make_date(2024, 2, 29), make_date(-44, 3, 15), make_time(8, 15, 23.5), make_timestamp(2024, 1, 2, 3, 4, 5.6), make_timestamptz(2024, 1, 2, 3, 4, 5), make_timestamptz(2024, 1, 2, 3, 4, 5, '+02'), make_interval(1, 2, 3, 4, 5, 6, 7.5), make_interval();
SELECT make_date(2023, 2, 29);
SELECT make_time(25, 0, 0);
SELECT to_timestamp(0), to_timestamp(1700000000.123456), to_timestamp('Infinity'::float8), isfinite(date 'infinity'), isfinite(now());
SELECT to_timestamp(1e20);
SELECT (date '2024-01-01', date '2024-02-01') OVERLAPS (date '2024-02-01', date '2024-03-01'), (timestamp '2024-01-01', interval '40 days') OVERLAPS (timestamp '2024-03-01', timestamp '2024-02-01'), (time '01:00', NULL::time) OVERLAPS (time '00:00', time '02:00');
SELECT generate_series(timestamp '2024-01-31', '2024-04-30', '1 month');
SELECT generate_series(1, 0, -0.25);
SELECT generate_series(9223372036854775806, 9223372036854775807);
SELECT generate_series(now(), now(), '0 days');
