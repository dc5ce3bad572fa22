-- Sorts and key sets of many rows, which work on encoded keys, in several runs and partly on disk.
\set ECHO queries
CREATE TEMP VIEW mixed AS SELECT id, nullif(k, 7) - 2000 AS k, nullif(repeat('é', k % 5) || chr(65000 + k % 3 * 1000) || k % 41, '') AS t, (k - 2500) / 7.0 AS n, CASE k % 9 WHEN 0 THEN 'NaN' WHEN 1 THEN '-0' WHEN 2 THEN 0 ELSE (k - 2500) / 3::float8 END AS f, substr('\x0000ff0001'::bytea, k % 3 + 1, k % 4) AS b, ARRAY[k % 3, nullif(k % 5, 0)] AS a, jsonb_build_array(k % 4, jsonb_build_object('a', k % 3 = 0)) AS j, (k % 3) * interval '30 days' + (k % 2) * interval '1 month' AS i, rpad('x', k % 3)::char(4) AS c FROM generate_series(1, 3000) id, LATERAL (SELECT id * 7919 % 5003 AS k) s;
SELECT md5(string_agg(id::text, ',')) FROM (SELECT id FROM mixed ORDER BY k DESC NULLS LAST, id) s;
SELECT md5(string_agg(t || n, ',')) FROM (SELECT * FROM mixed ORDER BY t DESC, n) s;
SELECT md5(string_agg(s::text, ',')) FROM (SELECT * FROM mixed ORDER BY f, b DESC, a, id DESC) s;
SELECT md5(string_agg(id::text, ',' ORDER BY j DESC, i, c DESC, (b, k), id)) FROM mixed;
SELECT md5(string_agg(id::text, ',')) FROM (SELECT id FROM mixed ORDER BY n DESC LIMIT 1200) s;
SELECT md5(string_agg(DISTINCT n::text, ',')), count(DISTINCT f), count(DISTINCT k) FILTER (WHERE id % 2 = 0) FROM mixed;
-- Long shared prefixes, keys that extend each other, and rows wider than a block.
SELECT md5(string_agg(g::text, ',')) FROM (SELECT g FROM generate_series(1, 2500) g ORDER BY repeat('a', g * 7 % 900), -g) s;
SELECT md5(string_agg(md5(wide), ',')) FROM (SELECT repeat(g::text, 30000) AS wide FROM generate_series(1, 60) g ORDER BY 1 DESC) s;
SELECT count(DISTINCT repeat('a', 20000) || g % 40) FROM generate_series(1, 100) g;
SELECT count(DISTINCT CASE g % 4 WHEN 0 THEN 'NaN' WHEN 1 THEN g % 8 * -0::float8 ELSE g / 8 END), count(DISTINCT g % 15000 + 9223372036854000000) FROM generate_series(1, 50000) g;
SELECT md5(string_agg(g::text, ',')) FROM (SELECT g FROM generate_series(1, 50000) g ORDER BY g % 3, g * 7919 % 50021 DESC) s;
SET work_mem = '600kB';
SELECT md5(string_agg(g::text, ',')) FROM (SELECT g FROM generate_series(1, 90000) g ORDER BY g % 3, g * 7919 % 90001 DESC) s;
