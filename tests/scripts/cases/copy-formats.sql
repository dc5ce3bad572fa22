-- COPY reads and writes the text and CSV formats with their options.
\set ECHO queries
\set VERBOSITY default
CREATE TABLE t (id serial PRIMARY KEY, gone int, a text, b varchar(8) DEFAULT 'unset', c char(3));
ALTER TABLE t DROP COLUMN gone;
COPY t (a, b, c) FROM STDIN;
plain	\N	x
tab\there	\\N	
\101\x42\303\251\q	é\n\r	\b\f\v
\\.	a,"b"	\N
\.
COPY t (a) FROM STDIN (FORMAT csv, HEADER match);
a
"two
lines"

""
"\."
mid"dle, ""q"""end
\.
COPY t (a, b) FROM STDIN WITH DELIMITER AS ';' NULL AS 'nil' CSV HEADER QUOTE AS '''' ESCAPE AS '\' FORCE NOT NULL a;
whatever
nil;nil
'it\'s \\ \x';'nil'
\.
COPY t (a, b) FROM STDIN (FORMAT csv, FORCE_NULL (b)) WHERE a <> 'skip' AND id > 0;
"",""
skip,x
,x
\.
COPY t TO STDOUT;
COPY t (c, a) TO STDOUT (DELIMITER '|', NULL '', HEADER);
COPY t TO STDOUT CSV HEADER;
COPY t (a) TO STDOUT CSV;
COPY t TO STDOUT (FORMAT csv, FORCE_QUOTE *, HEADER true, ESCAPE '\', ENCODING 'UTF8');
COPY (SELECT id, b, id > 2 AS "big, or not", ARRAY[id, NULL] FROM t WHERE id < 5 ORDER BY id DESC) TO STDOUT (FORMAT csv, FORCE_QUOTE (b), HEADER);
COPY (DELETE FROM t WHERE id = 1 RETURNING a) TO STDOUT;
COPY (SELECT 1 WHERE false) TO STDOUT;
CREATE TABLE nothing ();
COPY nothing FROM STDIN;


\.
COPY nothing TO STDOUT;
BEGIN;
TRUNCATE t;
COPY t (id, a) FROM STDIN (FREEZE on);
2	b
1	a
\.
UPDATE t SET a = 'c' WHERE id = 2;
COPY t (id, a) FROM STDIN FREEZE;
3	d
\.
COMMIT;
SELECT * FROM t ORDER BY id;
-- A column's unit says what a bare number means.
CREATE TABLE spans (days interval day, minutes interval minute, short varchar(2), padded char(3));
COPY spans FROM STDIN;
3	4	a    	b
\.
SELECT * FROM spans;
