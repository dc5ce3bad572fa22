-- Common table expressions: scope, single evaluation and recursion.
\set ECHO queries
CREATE TABLE node (id int PRIMARY KEY, parent int);
INSERT INTO node VALUES (1, NULL), (2, 1), (3, 1), (4, 3), (5, 6), (6, 5);
WITH roots AS (SELECT id FROM node WHERE parent IS NULL), kids (kid) AS (SELECT node.id FROM node JOIN roots ON parent = roots.id) SELECT * FROM kids ORDER BY kid;
WITH node AS (SELECT id * 10 AS id FROM node WHERE id < 3) SELECT node.id, real.id FROM node, public.node AS real WHERE real.id = 1 ORDER BY 1;
WITH x AS (SELECT 1 AS v) SELECT v, (WITH x AS (SELECT 2 AS v) SELECT v FROM x) AS inner FROM x;
WITH r AS (SELECT random() AS v) SELECT a.v = b.v AS same FROM r a, r b;
WITH unused AS (SELECT 1 / (id - 1) FROM node) SELECT 1 AS fine;
WITH a AS MATERIALIZED (SELECT id FROM node), b AS NOT MATERIALIZED (SELECT id FROM a) SELECT count(*) FROM a JOIN b USING (id);
SELECT id, (WITH kids AS (SELECT id FROM node c WHERE c.parent = p.id) SELECT count(*) FROM kids a, kids b) AS pairs FROM node p ORDER BY id;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT sum(i) FROM n;
WITH RECURSIVE tree AS (SELECT id, 0 AS depth FROM node WHERE parent IS NULL UNION ALL SELECT node.id, depth + 1 FROM node JOIN tree ON parent = tree.id) SELECT * FROM tree ORDER BY id;
WITH RECURSIVE ring AS (SELECT 5 AS id UNION SELECT parent FROM node JOIN ring USING (id)) SELECT * FROM ring ORDER BY id;
WITH RECURSIVE endless (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM endless) SELECT * FROM endless LIMIT 3;
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1::bigint FROM n WHERE i < 3) SELECT * FROM n;
WITH RECURSIVE n (i) AS (SELECT i FROM n) SELECT * FROM n;
WITH a AS (SELECT * FROM b), b AS (SELECT 1) SELECT * FROM a;
WITH a AS (SELECT 1), a AS (SELECT 2) SELECT * FROM a;
WITH a (x, y) AS (SELECT 1) SELECT * FROM a;
