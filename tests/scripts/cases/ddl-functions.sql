-- Functions in LANGUAGE sql: how they are declared, found, called, changed and dropped.
\set ECHO queries
CREATE TABLE item (id int PRIMARY KEY, name text, price numeric(6, 2));
INSERT INTO item VALUES (1, 'nut', 0.5), (2, 'bolt', 1.25), (3, NULL, 3);
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);

-- Bodies and results.
CREATE FUNCTION add(a int, b int DEFAULT 10) RETURNS int LANGUAGE sql IMMUTABLE STRICT AS 'SELECT a + $2';
CREATE FUNCTION twice(x numeric) RETURNS numeric IMMUTABLE PARALLEL SAFE RETURN x * 2;
CREATE FUNCTION name_of(id int) RETURNS text STABLE BEGIN ATOMIC SELECT 1; SELECT name FROM item WHERE item.id = name_of.id; END;
CREATE FUNCTION shadowed(id int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM item WHERE id = id';
CREATE FUNCTION first_price() RETURNS int LANGUAGE sql AS 'SELECT price FROM item ORDER BY id DESC';
CREATE FUNCTION total(n int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(n) FROM item';
CREATE FUNCTION idle() RETURNS void LANGUAGE sql AS '';
SELECT add(1), add(1, 2), add(b => 1, a => 5), add(1, b := 3), add(NULL), add('4'), public.add(1), twice(2);
SELECT name_of(2), name_of(9) IS NULL, shadowed(1), first_price(), total(2), idle(), idle() IS NULL;
SELECT id, add(id, id), name_of(id) FROM item WHERE add(id) > 11 GROUP BY id, add(id, id) ORDER BY add(id, id) DESC;
SELECT * FROM add(1), twice(3) AS t, name_of(1) WITH ORDINALITY;
SELECT add();
SELECT add(1.5);
SELECT add(1, c => 2);
SELECT add(1, a => 2);
SELECT add(a => 1, 2);
SELECT add(1) OVER ();
SELECT add(DISTINCT 1);
SELECT add(2147483647);
SELECT nowhere.add(1);
PREPARE sum AS SELECT add($1, $2);
EXECUTE sum(1, 2);

CREATE FUNCTION cheap(most numeric) RETURNS SETOF item LANGUAGE sql STABLE AS 'SELECT * FROM item WHERE price <= most ORDER BY id';
CREATE FUNCTION one(int) RETURNS item LANGUAGE sql AS 'SELECT item FROM item WHERE id = $1';
CREATE FUNCTION label(i item) RETURNS text LANGUAGE sql AS $$ SELECT i.name || ':' || $1.price $$;
CREATE FUNCTION ids() RETURNS SETOF int LANGUAGE sql ROWS 3 AS 'SELECT id FROM item ORDER BY id';
CREATE FUNCTION listing(low int) RETURNS TABLE (n bigint, label text) LANGUAGE sql STRICT AS 'SELECT id, name FROM item WHERE id >= low ORDER BY id';
CREATE FUNCTION names() RETURNS TABLE (word text) LANGUAGE sql AS 'SELECT name FROM item ORDER BY id';
CREATE FUNCTION halves(INOUT n int, OUT rest int, OUT int) LANGUAGE sql AS 'SELECT n / 2, n % 2, 0';
CREATE FUNCTION paired(n int) RETURNS pair LANGUAGE sql AS $$ SELECT n, 'x' WHERE n > 0 $$;
CREATE FUNCTION pairs() RETURNS SETOF pair LANGUAGE sql AS $$ SELECT ROW(id, name)::pair FROM item ORDER BY id $$;
CREATE FUNCTION second(p pair) RETURNS text RETURN p.b;
CREATE FUNCTION anything() RETURNS SETOF record LANGUAGE sql AS $$ SELECT 1, 'a'::text $$;
SELECT * FROM cheap(2);
SELECT cheap(1), (cheap(1)).name, one(2), (one(2)).price, one(9) IS NULL;
SELECT * FROM one(9);
SELECT label(item), label(NULL) FROM item ORDER BY id;
SELECT ids(), ids() + 1, listing(3);
SELECT i, l.* FROM ids() i, LATERAL listing(i + 1) l ORDER BY 1, 2;
SELECT count(*) FROM listing(NULL);
SELECT * FROM names() n, ids() AS i WHERE i = 1;
SELECT names();
SELECT halves(7), (halves(7)).rest, * FROM halves(9);
SELECT paired(1), paired(0) IS NULL, second(paired(1)), second(ROW(1, 'r')), second('(1,s)'), pg_typeof(paired(1));
SELECT p, p.* FROM pairs() p;
SELECT * FROM ROWS FROM (paired(2), ids());
SELECT anything(), * FROM anything() AS a (x int, y text);
SELECT * FROM anything();
SELECT * FROM anything() AS a (x int);
SELECT * FROM ids() AS a (x int);
SELECT 1 WHERE ids() = 1;

-- Overloads, VARIADIC, polymorphism and domains.
CREATE FUNCTION kind(int) RETURNS text RETURN 'int';
CREATE FUNCTION kind(text) RETURNS text RETURN 'text';
CREATE FUNCTION kind(VARIADIC n numeric[]) RETURNS text RETURN 'many ' || cardinality(n);
CREATE FUNCTION lower(int) RETURNS int RETURN $1 - 1;
CREATE FUNCTION upper(text) RETURNS text RETURN 'hidden';
CREATE FUNCTION head(anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT $1[1]';
CREATE FUNCTION both_of(a anycompatible, b anycompatible) RETURNS anycompatiblearray LANGUAGE sql AS 'SELECT ARRAY[a, b]';
CREATE FUNCTION less(n positive) RETURNS positive RETURN n - 1;
SELECT kind(1), kind('a'), kind(1.5), kind(1, 2), kind(VARIADIC ARRAY[1, 2, 3]), lower(3), lower('A'), upper('a'), public.upper('a');
SELECT head(ARRAY[1]), head(ARRAY['a']), both_of(1, 2.5), less(2);
CREATE FUNCTION int4(pair) RETURNS int RETURN 7;
CREATE FUNCTION make_interval(b boolean) RETURNS int RETURN 1;
SELECT int4(paired(1)), int4('5'), make_interval(days => 1), make_interval(b => true);
SELECT less(1);
SELECT less(0);
CREATE FUNCTION add(a int) RETURNS int RETURN 0;
SELECT add(1);
DROP FUNCTION add;
DROP FUNCTION add(int);
CREATE SCHEMA near;
CREATE FUNCTION near.kind(int) RETURNS text RETURN 'near';
CREATE TABLE near.item AS SELECT 1 AS id, 'near' AS name;
SET search_path = near, public;
SELECT kind(1), kind('a'), name_of(1), total(1);
RESET search_path;

-- Recursion.
CREATE FUNCTION fact(n int) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT CASE WHEN n < 2 THEN 1 ELSE n * fact(n - 1) END';
CREATE FUNCTION depth(n int) RETURNS int LANGUAGE sql AS 'SELECT coalesce((SELECT depth(n - 1) + 1 FROM item WHERE id = 1 AND n > 0), 0)';
CREATE FUNCTION endless(n int) RETURNS int LANGUAGE sql AS 'SELECT endless(n) FROM item';
SELECT fact(20), depth(300);
SELECT endless(1);

-- Faulty declarations.
CREATE FUNCTION add(int, int) RETURNS int RETURN 1;
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT ''a''::text';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT 1, 2';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS '';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'DELETE FROM item';
CREATE FUNCTION bad() RETURNS pair LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION bad() RETURNS pair LANGUAGE sql AS 'SELECT now(), 1';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELEC 1';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT 1 FROM missing';
CREATE FUNCTION bad() RETURNS int AS 'SELECT 1';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql;
CREATE FUNCTION bad() RETURN 1;
CREATE FUNCTION bad() RETURNS int RETURN bad();
CREATE FUNCTION bad(a int, a int) RETURNS int RETURN 1;
CREATE FUNCTION bad(a int DEFAULT 1, b int) RETURNS int RETURN 1;
CREATE FUNCTION bad(a int DEFAULT now()) RETURNS int RETURN 1;
CREATE FUNCTION bad(VARIADIC a int) RETURNS int RETURN 1;
CREATE FUNCTION bad(OUT a int) RETURNS text RETURN 1;
CREATE FUNCTION bad(record) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION bad(anyelement) RETURNS int RETURN 1;
CREATE FUNCTION bad() RETURNS anyelement LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION bad() RETURNS int STABLE IMMUTABLE RETURN 1;
CREATE FUNCTION bad() RETURNS int ROWS 5 RETURN 1;
CREATE FUNCTION bad(missing) RETURNS int RETURN 1;
SET check_function_bodies = off;
CREATE FUNCTION early() RETURNS int LANGUAGE sql AS 'SELECT n FROM late';
RESET check_function_bodies;
SELECT early();
CREATE TABLE late AS SELECT 5 AS n;
SELECT early();

-- In definitions.
CREATE TABLE part (
  n int DEFAULT add(1, b => 2) CHECK (add(n) < 100),
  double numeric GENERATED ALWAYS AS (twice(n)) STORED,
  label text DEFAULT name_of(1)
);
CREATE UNIQUE INDEX ON part (add(n, 1)) WHERE fact(n) > 0;
CREATE INDEX ON part (name_of(n));
CREATE DOMAIN small AS int CHECK (twice(VALUE) < 10);
CREATE VIEW shown AS SELECT add(id), kind(id::bigint, 2), length(name::varchar), l.* FROM item, listing(id + 2) l;
INSERT INTO part DEFAULT VALUES RETURNING *;
INSERT INTO part DEFAULT VALUES;
INSERT INTO part VALUES (95);
SELECT n FROM part WHERE add(n, 1) = 4 AND fact(n) > 0;
SELECT 4::small;
SELECT 5::small;
CREATE FUNCTION length(varchar) RETURNS int RETURN -1;
TABLE shown;
ALTER TABLE part ALTER n TYPE int;

-- Changes.
CREATE OR REPLACE FUNCTION add(a int, b int DEFAULT 20) RETURNS int LANGUAGE sql IMMUTABLE STRICT AS 'SELECT b + a';
EXECUTE sum(1, 2);
TABLE shown;
CREATE OR REPLACE FUNCTION add(a int, b int DEFAULT 20) RETURNS bigint RETURN 1;
CREATE OR REPLACE FUNCTION add(x int, b int DEFAULT 20) RETURNS int RETURN 1;
CREATE OR REPLACE FUNCTION add(a int, b int) RETURNS int RETURN 1;
CREATE OR REPLACE FUNCTION listing(low int) RETURNS TABLE (n bigint, other text) LANGUAGE sql AS 'SELECT 1, 2';
BEGIN;
CREATE OR REPLACE FUNCTION total(n int) RETURNS bigint RETURN 0;
SELECT total(1);
ROLLBACK;
SELECT total(1);
ALTER FUNCTION add RENAME TO plus;
ALTER FUNCTION name_of(int) RENAME TO title;
ALTER FUNCTION kind(text) RENAME TO upper;
ALTER FUNCTION twice SET SCHEMA near;
ALTER ROUTINE total(int) STRICT STABLE COST 5;
ALTER TABLE item RENAME name TO called;
COMMENT ON FUNCTION plus(int, int) IS 'adds';
SELECT title(1), total(NULL), obj_description('plus'::regproc, 'pg_proc'), 'kind(numeric[])'::regprocedure, 'near.twice'::regproc;
SELECT 'kind'::regproc;
\d part
\d+ shown
\df
\df+ plus
\sf title
\sf near.twice
\sf listing
\sf total
\sf second
SELECT proname, pronargs, pronargdefaults, proargmodes, proargnames, proallargtypes::regtype[], provariadic::regtype, proretset, prorows, format_type(prorettype, NULL)
  FROM pg_proc WHERE proname IN ('plus', 'halves', 'listing', 'kind', 'cheap') ORDER BY oid;
SELECT routine_name, data_type, type_udt_name, routine_body, routine_definition, external_language, is_deterministic, is_null_call
  FROM information_schema.routines WHERE routine_name IN ('plus', 'paired', 'cheap', 'second') ORDER BY 1;
SELECT ordinal_position, parameter_mode, parameter_name, data_type, udt_name, parameter_default
  FROM information_schema.parameters WHERE specific_name ~ '^(plus|halves|second)_' ORDER BY specific_name, 1;

-- Dependencies.
\set VERBOSITY default
DROP FUNCTION listing;
DROP FUNCTION fact(int);
DROP DOMAIN positive;
ALTER TABLE item DROP called;
ALTER TABLE item ALTER called TYPE varchar;
DROP FUNCTION missing;
DROP FUNCTION plus(text);
DROP FUNCTION IF EXISTS missing, plus(text), plus(missing), nowhere.f();
\set VERBOSITY sqlstate
DROP FUNCTION near.twice, plus CASCADE;
SELECT 5::small;
DROP TABLE item CASCADE;
DROP TYPE pair CASCADE;
DROP SCHEMA near CASCADE;
\d part
SELECT oid::regprocedure FROM pg_proc WHERE pronamespace = 'public'::regnamespace ORDER BY oid;
