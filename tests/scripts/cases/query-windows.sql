-- Window functions: ranking, offsets, every frame unit and exclusion, and named windows.
\set ECHO queries
CREATE TABLE s (id int PRIMARY KEY, team text, score int, day date);
INSERT INTO s VALUES (1,'a',10,'2024-01-01'), (2,'a',10,'2024-01-02'), (3,'a',30,'2024-01-05'), (4,'b',5,'2024-01-05'), (5,'b',NULL,NULL), (6,'b',7,'2024-01-09'), (7,NULL,1,'2024-01-10');
SELECT id, row_number() OVER (w ORDER BY score, id), rank() OVER o, dense_rank() OVER o, percent_rank() OVER o, cume_dist() OVER o FROM s WINDOW w AS (PARTITION BY team), o AS (w ORDER BY score) ORDER BY id;
SELECT id, ntile(3) OVER w, ntile(10) OVER w, lag(score) OVER w, lead(score, 2) OVER w, lag(score, -1, 0.5) OVER w FROM s WINDOW w AS (ORDER BY id) ORDER BY id;
SELECT id, first_value(id) OVER w, last_value(id) OVER w, nth_value(id, 2) OVER w FROM s WINDOW w AS (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW) ORDER BY id;
SELECT id, sum(score) OVER (ORDER BY id ROWS 2 PRECEDING) a, min(score) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) b, count(*) OVER (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING) c, avg(score) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) d FROM s ORDER BY id;
SELECT id, count(*) OVER (ORDER BY score RANGE BETWEEN 3 PRECEDING AND 3 FOLLOWING) a, count(*) OVER (ORDER BY score DESC RANGE BETWEEN 3 PRECEDING AND CURRENT ROW) b, count(*) OVER (ORDER BY day RANGE '3 days' PRECEDING) c FROM s ORDER BY id;
SELECT id, sum(id) OVER (ORDER BY score GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING) a, sum(id) OVER (ORDER BY score GROUPS 1 PRECEDING EXCLUDE GROUP) b, sum(id) OVER (ORDER BY score RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE TIES) c FROM s ORDER BY id;
SELECT id, count(*) FILTER (WHERE score > 6) OVER (PARTITION BY team), array_agg(id) OVER (ORDER BY id) FROM s ORDER BY id;
SELECT team, sum(score), rank() OVER (ORDER BY sum(score) DESC) FROM s GROUP BY team ORDER BY 3;
SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY team ORDER BY score DESC, id) AS n FROM s) ranked WHERE n = 1 AND id > 3 ORDER BY id;
SELECT DISTINCT team, count(*) OVER (PARTITION BY team) FROM s ORDER BY 1;
SELECT id FROM s ORDER BY row_number() OVER (ORDER BY id DESC) LIMIT 2;
SELECT count(*) OVER () FROM s WHERE false;
SELECT id FROM s WHERE rank() OVER () = 1;
SELECT rank() FROM s;
SELECT lower(team) OVER () FROM s;
SELECT sum(rank() OVER ()) FROM s;
SELECT sum(rank() OVER ()) OVER () FROM s;
SELECT rank() OVER nowhere FROM s;
SELECT ntile(0) OVER () FROM s;
SELECT sum(id) OVER (ORDER BY id ROWS -1 PRECEDING) FROM s;
SELECT sum(id) OVER (ORDER BY id ROWS NULL PRECEDING) FROM s;
SELECT sum(id) OVER (ORDER BY id, team RANGE 1 PRECEDING) FROM s;
SELECT count(DISTINCT id) OVER () FROM s;
SELECT id, sum(score) OVER () FROM s GROUP BY team;
