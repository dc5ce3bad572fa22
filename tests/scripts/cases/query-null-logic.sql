-- Three-valued logic, in the select list and in WHERE.
\set ECHO queries
CREATE TABLE truth (v boolean);
INSERT INTO truth VALUES (true), (false), (NULL);
SELECT a.v, b.v, a.v AND b.v AS "and", a.v OR b.v AS "or", a.v = b.v AS eq, a.v IS DISTINCT FROM b.v AS differs, a.v IS NOT DISTINCT FROM b.v AS same FROM truth a, truth b ORDER BY 1, 2;
SELECT v, NOT v AS "not", v IS TRUE AS t, v IS NOT TRUE AS nt, v IS FALSE AS f, v IS NOT FALSE AS nf, v IS UNKNOWN AS u, v ISNULL AS n, v NOTNULL AS nn FROM truth ORDER BY v;
SELECT count(*) FROM truth WHERE v OR NOT v;
SELECT count(*) FROM truth WHERE v = v;
SELECT count(*) FROM truth WHERE NULL;
SELECT count(*) FROM truth WHERE NOT (v AND NULL);
SELECT 1 IN (1, NULL) AS a, 2 IN (1, NULL) AS b, 2 NOT IN (1, NULL) AS c, 1 NOT IN (1, NULL) AS d, NULL IN (1) AS e;
SELECT 5 BETWEEN NULL AND 3 AS a, 2 BETWEEN NULL AND 3 AS b, 2 NOT BETWEEN 3 AND 1 AS c, 2 BETWEEN SYMMETRIC 3 AND 1 AS d, 2 NOT BETWEEN SYMMETRIC 3 AND 1 AS e;
SELECT NULL + 1 AS a, 'x' || NULL AS b, length(NULL) AS c, NULL = NULL AS d, NULL IS NULL AS e;
SELECT 1 WHERE 1;
SELECT 1 WHERE 'yes';
