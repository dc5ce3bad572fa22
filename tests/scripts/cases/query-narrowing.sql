-- The planner reads less where it can, and the answers stay the same.
\set ECHO queries
CREATE TABLE t (id int PRIMARY KEY, email text UNIQUE, grp int);
CREATE INDEX ON t (grp);
INSERT INTO t SELECT i, nullif('m' || i, 'm3'), nullif(i % 100, 7) FROM generate_series(1, 1000) i;
ANALYZE t;
SELECT id FROM t WHERE email = 'm2' OR id = 2 OR id = 3 ORDER BY id;
SELECT count(*) FROM t WHERE (email = 'm105' OR grp = 5 OR id = 7) AND id <> 5;
UPDATE t SET grp = 9, email = NULL WHERE id = 4 OR grp = 9;
DELETE FROM t WHERE email = 'm6' OR id = 6 RETURNING id;
SELECT min(id), max(id), min(grp), max(grp), max(email) FROM t;
SELECT min(id), max(grp) FROM t WHERE id > 5000;
SELECT * FROM (SELECT id FROM t UNION ALL SELECT grp FROM t WHERE id < 200) u WHERE id = 8;
SELECT * FROM (SELECT grp FROM t EXCEPT SELECT grp FROM t WHERE grp < 98) e WHERE 98 / grp = 1;
SELECT * FROM (SELECT DISTINCT ON (grp) grp, id FROM t ORDER BY grp, id) d WHERE grp < 3 AND id > 1 ORDER BY grp;
SELECT * FROM (SELECT grp, id, rank() OVER (PARTITION BY grp ORDER BY id) AS place, count(*) OVER () AS total FROM t) w WHERE grp = 1 AND id = 201;
