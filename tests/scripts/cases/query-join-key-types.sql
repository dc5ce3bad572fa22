-- Equal values of different types, or of different spellings, join and group together.
\set ECHO queries
CREATE TABLE v (s smallint, i int, b bigint, f float8, n numeric, t text, c char(4), w varchar(4));
INSERT INTO v VALUES (1, 1, 1, 1, 1.0, 'a', 'a', 'a'), (0, 0, 0, '-0', 1.00, 'a ', 'a ', 'a '), (2, 2, 9007199254740993, 'NaN', 2, '', '', ''), (3, 3, 9007199254740992, 'NaN', 0.0, NULL, NULL, NULL);
SELECT count(*) FROM v p JOIN v q ON p.s = q.b;
SELECT count(*) FROM v p JOIN v q ON p.i = q.f;
SELECT count(*) FROM v p JOIN v q ON p.i = q.n;
SELECT count(*) FROM v p JOIN v q ON p.b = q.b;
SELECT count(*) FROM v p JOIN v q ON p.f = q.f;
SELECT count(*) FROM v p JOIN v q ON p.t = q.c;
SELECT count(*) FROM v p JOIN v q ON p.w = q.c;
SELECT count(*) FROM v p JOIN v q ON p.t = q.t AND p.n = q.n;
SELECT count(DISTINCT b) AS b, count(DISTINCT f) AS f, count(DISTINCT n) AS n, count(DISTINCT t) AS t, count(DISTINCT c) AS c FROM v;
SELECT count(*) FROM v WHERE i IN (SELECT n FROM v);
SELECT count(*) FROM (SELECT DISTINCT * FROM (VALUES ('a', 'bc'), ('ab', 'c'), ('', NULL), (NULL, ''), ('null', ''), (NULL, NULL)) AS pair) s;
