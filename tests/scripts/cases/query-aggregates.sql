-- Aggregates skip NULLs, and take DISTINCT, FILTER and ORDER BY.
\set ECHO queries
CREATE TABLE sale (id int PRIMARY KEY, region text, amount int, paid boolean);
INSERT INTO sale VALUES (1, 'n', 10, true), (2, 'n', 10, false), (3, 's', 25, true), (4, 's', NULL, NULL), (5, NULL, -5, true), (6, 'w', NULL, NULL);
SELECT count(*), count(amount), count(DISTINCT amount), sum(amount), sum(DISTINCT amount), avg(amount), min(amount), max(region), bool_and(paid), bool_or(paid) FROM sale;
SELECT region, count(*), count(amount), sum(amount), min(amount), avg(amount) FROM sale GROUP BY region ORDER BY region;
SELECT count(*) FILTER (WHERE paid), sum(amount) FILTER (WHERE NOT paid), max(id) FILTER (WHERE false) FROM sale;
SELECT string_agg(region, ',' ORDER BY id DESC), string_agg(DISTINCT region, '' ORDER BY region), array_agg(amount ORDER BY amount NULLS FIRST, id) FROM sale;
SELECT max(amount) - min(amount) AS spread, sum(amount * 2) / count(*) AS mean, sum(1), count(NULL), max('x') FROM sale;
SELECT count(*), sum(amount), max(id) FROM sale WHERE id > 100;
SELECT min(id), max(id) FROM sale WHERE id BETWEEN 2 AND 5 AND paid;
SELECT count(*), max(1);
SELECT count(*) WHERE false;
SELECT 1 AS one FROM sale HAVING true;
SELECT 1 AS one FROM sale HAVING count(*) > 9;
SELECT 1 AS one FROM sale ORDER BY count(*);
SELECT sum(2147483647), sum(9223372036854775807) FROM sale;
SELECT sum(region) FROM sale;
SELECT length(DISTINCT region) FROM sale;
