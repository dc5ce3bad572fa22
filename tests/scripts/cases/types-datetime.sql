-- Dates, times and timestamps: spellings, limits, eras and time zones.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT format('SELECT %L::date', v) FROM unnest(ARRAY['2024-02-29', '2023-02-29', '2024-13-01', '2024-1-5', '1/8/1999', '18/1/1999', '01/02/03', '1999-Jan-08', 'Jan-08-1999', '08-Jan-1999', '08-Jan-99', 'January 8, 1999', '8 January 1999', '19990108', '990108', '1999.008', '1999.01.08', '1999/01/08', 'J2451187', '0099-01-08 BC', 'January 8, 99 BC', '0000-01-01', '4714-11-24 BC', '4714-11-23 BC', '5874897-12-31', '5874898-01-01', 'epoch', 'infinity', '-Infinity', '2024-01-01 23:00 -08', '2024-01', '2024', '', 'soon', '2024-01-01x']) v \gexec
SELECT format('SELECT %L::timestamptz', v) FROM unnest(ARRAY['2024-03-10T12:34:56.789Z', '2024-03-10T12:34:56.789+05:30', '2024-03-10 12:34+0530', '2024-03-10 12:34:56 -8', '2024-03-10 12:34:56.1234565', '2024-03-10 12:34:56.9999999', '2024-03-10 24:00:00', '2024-03-10 24:00:01', '2024-03-10 23:59:60', '2024-03-10 12:60', '2024-03-10 12:00 PST', '2024-07-10 12:00 america/new_york', '2024-07-10 12:00 EST5EDT', '2024-07-10 12:00 UTC+3', '2024-07-10 12:00 Mars/Base', '2024-07-10 12:00 +16', '2024-07-10 12:00 AM', '2024-07-10 1:05 pm', '2024-07-10 13:00 pm', 'Wed Jul 10 12:00:00 2024 GMT', 'Wed, 10 Jul 2024 12:00:00 +0200', '20240710T120000', '20240710 1200', '20240710T120000-08', '2024-07-10t12:00:00z', '0001-01-01 00:00:00+00 BC', '294276-12-31 23:59:59.999999', '294277-01-01', '1500-06-01 01:02:03.000004', '9999-12-31 23:59:59.999999', '12:00', '10Jul2024', '2024-07-10 12']) v \gexec
SELECT format('SELECT %L::time', v) FROM unnest(ARRAY['04:05', '4:5:6.789', '040506', '04:05 PM', '24:00', '24:01', '04:05:06-08', '04:05 PST', '2003-04-12 04:05:06', 'allballs', 'T04:05', '05:06.5', '4', '2003-04-12']) v \gexec
SELECT '2024-01-01 12:00+05'::timestamp, '2024-01-01 00:00:00.5'::timestamp(0), '1999-01-01 00:00:00.5'::timestamp(0), '3000-01-01 00:00:00.126'::timestamptz(2), '12:00:00.55'::time(1);
SELECT 'now'::timestamptz = now(), 'today'::date = current_date, 'tomorrow'::date - 'yesterday'::date, now() <= statement_timestamp(), statement_timestamp() <= clock_timestamp();
SELECT date '2024-01-31' + 30, date '2024-03-01' - date '2023-03-01', date '2024-01-31' + interval '1 month', date '2024-01-01' + time '12:00', date 'infinity' + 1, time '23:00' + interval '2 hours', time '01:00' - time '02:30';
SELECT timestamp '2024-02-29' - interval '1 year', timestamp '2024-03-01' - timestamp '2024-01-01 12:00', timestamp '1000-01-01' - timestamp '3000-01-01 00:00:00.000001', timestamp 'infinity' - interval '1 day';
SELECT date '2024-01-01' = timestamp '2024-01-01', date '2024-01-01' < timestamptz '2024-01-01 00:00:01', timestamp '-infinity' < '4000-01-01 BC', timestamp 'infinity'::date, timestamp 'infinity'::time;
SELECT timestamp 'infinity' - timestamp '2000-01-01';
SELECT timestamp '294276-12-31' + interval '1 day';
SELECT date '5874897-12-31' + 1;
SELECT date '5874897-12-31'::timestamp;
SELECT date '2024-01-01' + '1';
SET TIME ZONE 'America/New_York';
SELECT v::timestamptz FROM unnest(ARRAY['2024-03-10 01:59:59', '2024-03-10 02:30', '2024-11-03 01:30', '2024-11-03 05:30Z', '1850-01-01 12:00Z', '1000-01-01 BC', '2500-07-01 12:00', '290000-01-01 12:00']) v;
SELECT timestamptz '2024-03-09 12:00' + interval '1 day', timestamptz '2024-03-09 12:00' + interval '24 hours', timestamptz '2024-03-11' - timestamptz '2024-03-10', timestamptz '2024-01-01 03:00Z'::date, date '2024-07-01'::timestamptz;
SELECT generate_series(timestamptz '2024-11-02', '2024-11-04', '1 day');
SELECT z, timestamptz '2024-07-01 12:00Z' AT TIME ZONE z, timestamp '2024-07-01 12:00' AT TIME ZONE z FROM unnest(ARRAY['UTC', 'Asia/Kolkata', 'europe/london', 'Australia/Lord_Howe', 'PST', 'CET', '+02', 'UTC+2', 'Etc/GMT+5']) z;
SELECT timestamptz '2024-07-01 12:00Z' AT TIME ZONE interval '-08:00';
SELECT now() AT TIME ZONE 'Nowhere';
SET TIME ZONE 'asia/kathmandu';
SELECT current_setting('TimeZone'), timestamptz '2024-01-01Z';
SET TIME ZONE -3.5;
SELECT current_setting('TimeZone'), timestamptz '2024-01-01Z';
SET TIME ZONE '+02:00';
SELECT current_setting('TimeZone'), timestamptz '2024-01-01Z';
