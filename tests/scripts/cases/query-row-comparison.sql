-- Rows compare from left to right, and a NULL matters only until the answer is known.
\set ECHO queries
SELECT (1, 2) < (1, 3) AS a, (1, 2) <= (1, 2) AS b, (2, 0) > (1, 9) AS c, (1, NULL) < (2, 0) AS d, (1, NULL) < (1, 0) AS e, (1, NULL) = (2, NULL) AS f, (1, NULL) <> (1, 2) AS g;
SELECT (1, 2) IN ((1, 2), (3, 4)) AS a, (1, NULL) IS NULL AS b, (1, NULL) IS NOT NULL AS c, (NULL, NULL) IS NULL AS d, (1, NULL) IS DISTINCT FROM (1, NULL) AS e;
CREATE TABLE page (a int, b int, PRIMARY KEY (a, b));
INSERT INTO page SELECT i / 3, i % 3 FROM generate_series(0, 8) i;
SELECT * FROM page WHERE (a, b) > (1, 1) ORDER BY a, b LIMIT 3;
SELECT * FROM page WHERE (a, b) <= (1, 0) ORDER BY a DESC, b DESC LIMIT 3;
SELECT * FROM page WHERE (a, b) IN ((2, 2), (0, 1), (0, 1)) ORDER BY a, b;
SELECT * FROM page WHERE (a, b) IN (SELECT b, a + 1 FROM page) ORDER BY a, b;
SELECT (1, 2) = (1, 2, 3);
