-- With this many rows, EXISTS and NOT EXISTS are hash joins.
CREATE TABLE parent (id int PRIMARY KEY, k int, f float8, t text);
CREATE TABLE child (id int PRIMARY KEY, parent_id int, k bigint, f float8, t char(8));
INSERT INTO parent SELECT i, nullif(i % 50, 7), (ARRAY['NaN', '0', '-0', '1.5', NULL])[1 + i % 5]::float8, 't' || i % 900 FROM generate_series(1, 3000) i;
INSERT INTO child SELECT i, nullif(i * 7 % 2000, 14), nullif(i % 30, 3), (ARRAY['NaN', '-0', NULL])[1 + i % 3]::float8, 't' || i % 500 FROM generate_series(1, 4000) i;
CREATE INDEX ON child (parent_id);
ANALYZE;
SELECT count(*), sum(id) FROM parent p WHERE EXISTS (SELECT FROM child WHERE parent_id = p.id);
SELECT count(*), sum(id) FROM parent p WHERE NOT EXISTS (SELECT 1 / 0 FROM child WHERE parent_id = p.id);
SELECT count(*), count(k) FROM parent p WHERE NOT EXISTS (SELECT FROM child c WHERE c.k = p.k);
SELECT count(*) FROM parent p WHERE EXISTS (SELECT FROM child c WHERE c.f = p.f);
SELECT count(*) FROM parent p WHERE EXISTS (SELECT FROM child c WHERE c.t = p.t AND c.k = p.k + 1 AND c.id > p.id);
SELECT count(*) FROM parent p WHERE NOT EXISTS (SELECT FROM child c WHERE c.parent_id = p.id AND p.k > 20 AND c.k < 9);
SELECT count(*) FROM parent p WHERE NOT EXISTS (SELECT FROM child c WHERE c.k = p.k AND c.id < 0);
SELECT count(*) FROM parent p WHERE EXISTS (SELECT FROM child c WHERE c.k = p.k) AND NOT EXISTS (SELECT FROM child WHERE parent_id = p.id) AND p.id % 2 = 0;
SELECT count(*) FROM parent p WHERE EXISTS (SELECT FROM child c WHERE c.parent_id = p.id AND NOT EXISTS (SELECT FROM parent q WHERE q.k = c.k AND q.id > p.id + 2000));
SELECT count(*) FROM parent p WHERE EXISTS (SELECT FROM child c JOIN parent q ON q.id = c.id WHERE c.parent_id = p.id AND q.k = 5);
SELECT count(*) FROM parent p WHERE EXISTS (SELECT count(*) FROM child WHERE parent_id = p.id);
SELECT count(*) FROM parent p WHERE EXISTS (SELECT FROM child WHERE parent_id = p.id OFFSET 2);
SELECT count(*), count(c.id) FROM parent p LEFT JOIN child c ON c.id = p.id AND NOT EXISTS (SELECT FROM parent q WHERE q.id = c.parent_id AND q.k < 25);
SELECT n, (SELECT count(*) FROM parent p WHERE EXISTS (SELECT FROM child c WHERE c.parent_id = p.id AND c.k = n)) FROM generate_series(2, 4) n;
SELECT n, (SELECT count(*) FROM parent p WHERE NOT EXISTS (SELECT FROM child c WHERE c.parent_id = p.id + n)) FROM generate_series(1000, 3000, 1000) n;

-- Both sides go to disk, and the order of the primary key is still kept where it is asked for.
SET work_mem = '64kB';
SELECT count(*), sum(id) FROM parent p WHERE NOT EXISTS (SELECT FROM child c WHERE c.t = p.t AND c.id <> p.id);
SELECT md5(string_agg(id::text, ',')) FROM (SELECT id FROM parent p WHERE EXISTS (SELECT FROM child c WHERE c.t = p.t) ORDER BY id DESC) s;
SELECT count(*), count(p.id), count(c.id) FROM parent p FULL JOIN child c ON c.parent_id = p.id AND c.k = p.k;
UPDATE parent p SET k = 0 WHERE EXISTS (SELECT FROM child c WHERE c.t = p.t AND c.k = 4);
DELETE FROM parent p WHERE NOT EXISTS (SELECT FROM child WHERE parent_id = p.id);
SELECT count(*) FROM (SELECT FROM parent p WHERE EXISTS (SELECT FROM child c WHERE c.k = p.k) FOR UPDATE) s;
RESET work_mem;

-- These need only an index's entries.
BEGIN;
DELETE FROM child WHERE id = 3;
UPDATE child SET parent_id = 21 WHERE id < 3;
SELECT count(*) FROM child WHERE parent_id = 21;
SELECT count(*), EXISTS (SELECT FROM child WHERE parent_id = 14) FROM child WHERE parent_id IS NULL;
ROLLBACK;

-- Duplicates go after sorting where few are expected.
SELECT md5(string_agg(t || k, ',')), count(*) FROM (SELECT DISTINCT t, k FROM child ORDER BY k DESC, t) s;
SELECT DISTINCT parent_id FROM child WHERE parent_id < 30 OR parent_id IS NULL ORDER BY parent_id DESC LIMIT 3;

-- Part of the way through these, each expression gets code of its own.
CREATE TABLE long AS SELECT i, nullif(i % 5, 0) AS a, nullif(i % 3, 0) AS b, 'n' || i AS t FROM generate_series(1, 60000) i;
SELECT count(*), sum(coalesce(a, b, -1) * 2), count(a = 1 OR b = 1 OR i % 7 = 0), count(a > 1 AND b > 1 AND i % 2 = 0) FROM long;
SELECT count(*), max(t) FROM long WHERE i % 4 <> 0 AND 12 / (i % 4) > 3 AND t LIKE '%1' AND (a IS NULL OR NOT b = 2);
SELECT count(*) FROM long WHERE a <> 2 AND i NOT IN (SELECT id * 3 FROM child) AND b IN (SELECT k FROM child);
SELECT sum(1 / (50000 - i)) FROM long;
