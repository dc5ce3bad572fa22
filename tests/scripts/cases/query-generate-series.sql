-- generate_series in FROM and in the select list.
\set ECHO queries
SELECT * FROM generate_series(5, 1, -2);
SELECT * FROM generate_series(2, 1);
SELECT * FROM generate_series(1, NULL);
SELECT * FROM generate_series(1, 3, 0);
SELECT * FROM generate_series(2147483646, 2147483647);
SELECT * FROM generate_series(9223372036854775806, 9223372036854775807);
SELECT * FROM generate_series(7, 8) WITH ORDINALITY;
SELECT g, g.g FROM generate_series(1, 1000000) g LIMIT 1;
SELECT generate_series(1, 3) * 2 AS n, generate_series(1, 2) AS shorter;
SELECT i, generate_series(1, i) AS j FROM generate_series(0, 2) i ORDER BY j DESC, i;
SELECT * FROM upper('one row');
SELECT 1 WHERE generate_series(1, 2) = 1;
