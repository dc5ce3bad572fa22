-- Arrays of domains
\set ECHO queries
CREATE DOMAIN score AS int NOT NULL DEFAULT 1 CHECK (VALUE > 0);
CREATE DOMAIN code AS varchar(2) COLLATE "C";
CREATE DOMAIN pair AS score[] CHECK (cardinality(VALUE) = 2);
CREATE TABLE games (id int, scores score[], codes code[] DEFAULT '{ab}'::code[], best pair);
\d games
SELECT column_name, data_type, udt_schema, udt_name, is_nullable FROM information_schema.columns WHERE table_name = 'games' AND domain_name IS NULL ORDER BY ordinal_position;
SELECT typname, typtype, typcategory, typelem::regtype, typarray::regtype FROM pg_type WHERE oid IN ('score'::regtype, 'score[]'::regtype) ORDER BY 1;
INSERT INTO games (id) VALUES (1);
INSERT INTO games VALUES (2, '{{1,2},{3,4}}', ARRAY['x'], '{5,6}');
INSERT INTO games (scores) VALUES ('{1,0}');
INSERT INTO games (scores) VALUES ('{1,NULL}');
INSERT INTO games (codes) VALUES ('{abc}');
INSERT INTO games (best) VALUES ('{1,0}');
INSERT INTO games (best) VALUES ('{1}');
UPDATE games SET scores[1][1] = -1 WHERE id = 2;
COPY games (scores) FROM STDIN;
{0}
\.
SELECT *, scores[2][1] + 1, 3 = ANY (scores) FROM games ORDER BY id;
SELECT ARRAY[1, 0]::score[];
SELECT '{abc}'::text[]::code[], NULL::score[];
CREATE TABLE plain (n int[]);
INSERT INTO plain VALUES ('{0}');
ALTER TABLE plain ALTER n TYPE score[];
CREATE VIEW ones AS SELECT ARRAY[id]::score[] AS one, scores FROM games;
SELECT * FROM ones ORDER BY 1;
CREATE FUNCTION first_of(score[]) RETURNS int LANGUAGE sql AS 'SELECT $1[1]';
SELECT first_of('{4}'), 'first_of'::regproc::oid::regprocedure;
SELECT first_of('{0}');
ALTER DOMAIN score ADD CHECK (VALUE < 9);
DROP DOMAIN code;
ALTER DOMAIN code RENAME TO label;
SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'games'::regclass AND attname = 'codes';
DROP DOMAIN score CASCADE;
SELECT * FROM games ORDER BY id;
SELECT * FROM ones;
