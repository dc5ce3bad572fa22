-- LATERAL subqueries and functions see the rows to their left.
\set ECHO queries
CREATE TABLE author (id int PRIMARY KEY, name text);
CREATE TABLE post (id int PRIMARY KEY, author_id int, score int);
INSERT INTO author VALUES (1, 'ash'), (2, 'birch'), (3, 'cedar');
INSERT INTO post VALUES (1, 1, 5), (2, 1, 9), (3, 1, 7), (4, 2, 1);
SELECT name, score FROM author a, LATERAL (SELECT score FROM post WHERE author_id = a.id ORDER BY score DESC LIMIT 2) top ORDER BY name, score;
SELECT name, score FROM author a LEFT JOIN LATERAL (SELECT score FROM post WHERE author_id = a.id ORDER BY score LIMIT 1) worst ON true ORDER BY name;
SELECT name, total FROM author a CROSS JOIN LATERAL (SELECT sum(score) AS total FROM post WHERE author_id = a.id) s ORDER BY name;
SELECT name, n FROM author, generate_series(2, id) AS n ORDER BY name, n;
SELECT name, twice, more FROM author, LATERAL (SELECT id * 2 AS twice) p, LATERAL (VALUES (twice + id)) q (more) ORDER BY name;
SELECT name, n FROM author a, LATERAL (SELECT n FROM generate_series(1, 9) n LIMIT a.id - 1) s ORDER BY name, n;
SELECT * FROM author a RIGHT JOIN LATERAL (SELECT a.id) s ON true;
