-- Results stay right when rows come in many batches.
\set ECHO queries
CREATE TABLE t (id int PRIMARY KEY, grp int, label text);
CREATE INDEX ON t (grp);
INSERT INTO t SELECT i, i * 7919 % 101, 'row ' || i FROM generate_series(1, 5000) i;
SELECT count(*), sum(id), count(DISTINCT grp), max(label) FROM t;
SELECT id FROM t ORDER BY id DESC OFFSET 4000 LIMIT 2;
SELECT id FROM t ORDER BY grp DESC, label OFFSET 3000 LIMIT 2;
SELECT id FROM t WHERE label LIKE '%4999' ORDER BY id LIMIT 1;
SELECT count(*), sum(a.id) FROM t a JOIN t b ON a.grp = b.id;
SELECT count(*), count(a.id), count(b.id) FROM t a FULL JOIN t b ON a.id = b.id + 2500;
SELECT count(*) FROM t a JOIN t b ON a.grp = b.grp WHERE a.id <= 200;
SELECT count(*) FROM t a WHERE NOT EXISTS (SELECT FROM t b WHERE b.id = a.id * 2);
SELECT count(*) FROM (SELECT label FROM t EXCEPT SELECT 'row ' || grp FROM t) s;
SELECT count(*), sum(n) FROM (SELECT count(*) AS n FROM t GROUP BY id / 2) s;
UPDATE t SET grp = grp + 50 WHERE grp >= 50;
SELECT count(*), sum(grp) FROM t WHERE grp >= 100;
UPDATE t SET id = id + 5000 WHERE id > 1000;
INSERT INTO t SELECT id + 10000, grp, label FROM t;
DELETE FROM t WHERE id % 3 <> 0;
SELECT count(*), sum(id), sum(grp) FROM t;
SELECT count(*), sum(id), sum(grp) FROM t WHERE grp >= 0;
