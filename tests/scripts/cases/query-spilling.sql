-- Sorts and hash tables that outgrow work_mem give the same rows.
\set ECHO queries
CREATE TABLE big AS SELECT g AS id, g * 7919 % 5003 AS k, md5(g::text) AS t, nullif(g % 977, 0) / 7.0 AS n FROM generate_series(1, 12000) g;
SET work_mem = '64kB';
SELECT md5(string_agg(id::text, ',')) FROM (SELECT id FROM big ORDER BY n DESC, t) s;
SELECT count(*), sum(c), sum(total), count(DISTINCT m) FROM (SELECT k, count(*) c, sum(n) total, max(t) m FROM big GROUP BY k) s;
SELECT count(*), sum(k) FROM (SELECT DISTINCT k, left(t, 1) FROM big) s;
SELECT count(*), sum(id) FROM (SELECT DISTINCT ON (k) id FROM big ORDER BY k, id DESC) s;
SELECT count(*), sum(a.id - b.id), count(DISTINCT b.t) FROM big a JOIN big b ON a.k = b.id;
SELECT count(*), count(a.id), count(b.id) FROM big a FULL JOIN big b ON a.k + 9000 = b.id;
SELECT count(*), count(b.id) FROM big a LEFT JOIN big b ON a.n = b.n AND a.k = b.k AND a.id <> b.id;
SELECT count(*), sum(k) FROM (SELECT k FROM big INTERSECT ALL SELECT id / 2 FROM big) s;
SELECT count(*), sum(id) FROM (SELECT id FROM big EXCEPT SELECT k FROM big) s;
SELECT count(*), sum(id) FROM (SELECT id FROM big UNION SELECT k FROM big) s;
SELECT sum(r * id) FROM (SELECT id, rank() OVER (PARTITION BY k % 3 ORDER BY t) r FROM big) s;
SELECT md5(json_agg(b)::text) FROM (SELECT b FROM big b ORDER BY t) s;
