-- Mistakes in a query get PostgreSQL's message and position.
\set ECHO queries
\set VERBOSITY terse
CREATE TABLE a (id int, x int);
CREATE TABLE b (id int, y text);
SELECT nothing FROM a;
SELECT a.nothing FROM a;
SELECT c.id FROM a;
SELECT a.id FROM a AS renamed;
SELECT id FROM a, b;
SELECT * FROM missing;
SELECT * FROM missing.a;
SELECT * FROM a, a;
SELECT *;
SELECT * FROM a AS t (p, q, r);
SELECT x AS alias FROM a WHERE alias = 1;
SELECT * FROM a, (SELECT x) AS s;
SELECT * FROM a, b JOIN b AS c ON a.id = c.id;
SELECT * FROM a JOIN b USING (x);
SELECT * FROM a JOIN b ON x = y;
SELECT * FROM a JOIN b ON x;
SELECT missing(1, 'a');
SELECT 'é', 1::missing;
SELECT 'abc'::int;
SELECT * FROM a WHERE x = 'abc';
SELECT * FROM a WHERE;
SELECT * FORM a;
SELECT $1;
SELECT x FROM a ORDER BY 2;
SELECT DISTINCT x FROM a ORDER BY id;
SELECT x, count(*) FROM a;
SELECT * FROM a WHERE count(*) > 1;
SELECT sum(count(*)) FROM a;
SELECT count(*) FROM a GROUP BY 1;
SELECT count(*) FROM a FOR UPDATE;
SELECT DISTINCT x FROM a FOR UPDATE;
SELECT * FROM a LEFT JOIN b USING (id) FOR UPDATE;
SELECT * FROM a FOR UPDATE OF b;
SELECT 1 UNION SELECT 1, 2;
SELECT (SELECT 1, 2);
SELECT x FROM a LIMIT x;
VALUES (1), (1, 2);
\set VERBOSITY default
CREATE TABLE misspelt (amount int, "userId" int);
SELECT amont FROM misspelt;
SELECT m.userId FROM misspelt m;
SELECT 1 LIMIT 1, 2;
\echo :SQLSTATE
