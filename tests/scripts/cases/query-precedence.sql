-- Operators bind as in PostgreSQL.
\set ECHO queries
SELECT true OR false AND false AS a, (true OR false) AND false AS b, NOT true AND false AS c, NOT 1 = 2 AS d;
SELECT 2 + 3 * 4 AS a, 10 - 4 - 3 AS b, 100 / 10 / 5 AS c, -2 ^ 2 AS d, 7 % 4 * 2 AS e, - -3 AS f, 1 - -1 AS g;
SELECT 1 = 1 IS TRUE AS a, NULL = 1 IS NULL AS b, 'a' || 1 + 2 AS c, 2 BETWEEN 1 AND 3 AND false AS d;
SELECT 1 < 2 = true;
SELECT -2147483648 AS smallest, pg_typeof(-2147483648), pg_typeof(2147483648), pg_typeof(9223372036854775808), pg_typeof(1.0), pg_typeof(1e2);
SELECT -2147483648::int;
