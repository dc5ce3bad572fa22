-- A bad row is named by line and column, and nothing is loaded.
\set ECHO queries
\set VERBOSITY default
CREATE TABLE p (id int PRIMARY KEY);
CREATE TABLE t (id int PRIMARY KEY, name varchar(3) NOT NULL UNIQUE, n int CHECK (n > 0) REFERENCES p);
COPY t FROM STDIN;
1	a	\N
x	b	1
\.
COPY t FROM STDIN;
1	a	\N
2	long	1
\.
COPY t FROM STDIN;
1	a	\N
2	b
\.
COPY t FROM STDIN;
1	a	\N
2	b	1	1
\.
COPY t FROM STDIN;
1	a	\N
2	\N	1
\.
COPY t FROM STDIN;
1	a	\N
2	b	0
\.
COPY t FROM STDIN;
1	a	\N
1	b	\N
\.
COPY t FROM STDIN;
1	a	\N
2	a	\N
\.
COPY t FROM STDIN;
1	a	\N
2	b	5
\.
\set SHOW_CONTEXT never
COPY t FROM STDIN;
1	a	\N
2	\377	1
\.
COPY t FROM STDIN;
1	a	\N
2	\0	1
\.
\set SHOW_CONTEXT errors
COPY t FROM STDIN;
1	a	\N
2	b\.c	1
\.
COPY t FROM STDIN;
1	a	\N
xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx	b	1
\.
COPY t FROM STDIN CSV;
1,a,
2,"b
c",
x,d,
\.
COPY t FROM STDIN (FORMAT csv, HEADER match);
id,nome,n
\.
COPY t FROM STDIN (FORMAT csv, HEADER match);
id,name
\.
COPY t FROM STDIN (FORMAT csv, HEADER match);
id,,n
\.
BEGIN;
TRUNCATE t;
COPY t FROM STDIN;
3	c	\N
1	a	\N
4	c	\N
\.
ROLLBACK;
SELECT count(*) FROM t;
COPY t (id, missing) TO STDOUT;
COPY t (id, id) TO STDOUT;
COPY missing TO STDOUT;
COPY pg_locks TO STDOUT;
COPY t TO STDOUT (FORMAT xml);
COPY t TO STDOUT (colour 'red');
COPY t TO STDOUT (HEADER, HEADER);
COPY t TO STDOUT (HEADER maybe);
COPY t TO STDOUT (HEADER match);
COPY t TO STDOUT (DELIMITER ', ');
COPY t TO STDOUT (DELIMITER 'n');
COPY t TO STDOUT (DELIMITER);
COPY t TO STDOUT (QUOTE '"');
COPY t TO STDOUT (FORMAT binary, NULL '');
COPY t TO STDOUT (FORMAT binary, HEADER);
COPY t TO STDOUT (FORMAT csv, QUOTE ',');
COPY t TO STDOUT (FORMAT csv, NULL 'a,b');
COPY t TO STDOUT (FORMAT csv, FORCE_NULL (id));
COPY t (id) TO STDOUT (FORMAT csv, FORCE_QUOTE (n));
COPY t TO STDOUT (FORMAT csv, FORCE_QUOTE (missing));
COPY (DELETE FROM t) TO STDOUT;
COPY (SELECT 1 / n FROM generate_series(0, 1) n) TO STDOUT;
COPY t FROM STDIN (FREEZE);
\.
BEGIN READ ONLY;
COPY t FROM STDIN;
\.
ROLLBACK;
