-- Intervals: spellings, fields, comparison and arithmetic.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT format('SELECT %L::interval', v) FROM unnest(ARRAY['0', '90', '1 year 2 months 3 days 4 hours 5 minutes 6.7 seconds', '@ 1 day 2 hrs ago', '1.5 years', '1.55 months', '1.5 weeks', '-1.5 days', '1 day -01:00', '-1 year +2 days -3 min', '1-2', '-1-2 3 4:05:06', '1-12', '100:30', '1:30.5', '1:60', '1h30m', '1d2h', '500 milliseconds', '1.5 us', '2 centuries 1 decade', 'P1Y2M3DT4H5M6.5S', 'PT36H', 'P2W', 'P-1.5D', 'P0001-02-03T04:05:06', 'P', 'P1H', '1 day 1 day', '1 2', 'day', '', '1 fortnight', '1 quarter', '2147483648 days', '178956971 years', '2562047788 hours', '2562047789 hours', '- 5 days']) v \gexec
SELECT interval '1' day, interval '2' hour, interval '1' year, interval '1 2' day to hour, interval '1:30' minute to second, interval '1 day 02:03:04' hour to minute, interval '1.2345' second(2), interval(0) '1.5 s', interval '14 months 3 days'::interval year;
SELECT interval '1 month' = '30 days', interval '1 day' = '24 hours', interval '1 year' > '359 days', interval '-1 day 25 hours' > '0';
SELECT count(DISTINCT v) FROM unnest('{1 mon,30 days,720:00,1 day}'::interval[]) v;
SELECT v * 2.5, v / 7, -v, v - '1 day', justify_days(v), justify_hours(v), justify_interval(v) FROM unnest('{1 mon,1 mon -1 hour,35 days 49:00,-1 mon 3 days 00:00:00.000001,1 day -25:00}'::interval[]) v;
SELECT interval '1 day' / 0;
SELECT interval '1 day' * 1e20;
SELECT interval '1 day' * 'NaN';
SELECT interval '2147483647 days' + '1 day';
SELECT interval '-1 hour'::time, time '12:30'::interval, 3 * interval '1 second';
SELECT ARRAY['1', '2']::interval day[], a, b FROM json_to_record('{"a": "3", "b": ["4"]}') AS r (a interval day, b interval hour[]);
