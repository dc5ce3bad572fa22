-- Composite types: their values, their use in tables and views, and what depends on them.
\set ECHO queries
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE address AS (street text, zip varchar(5), floor int);
CREATE TYPE person AS (name text COLLATE "C", home address, moods mood[], worth numeric(6, 2));
CREATE TYPE nothing AS ();
CREATE TYPE loose AS (doc json);
CREATE TYPE address AS (a int);
CREATE TABLE address (a int);
CREATE TYPE twice AS (a int, a text);
CREATE TYPE pseudo AS (a record);
CREATE TYPE lost AS (a missing);

-- Input and output.
SELECT '(High Street,12345,3)'::address, ' ("a ""b"" \\c",, 3 ) '::address, '(,"",)'::address, '()'::nothing;
SELECT '(a\,b,"(x")y)'::address;
SELECT '(a\,b,"(x"y,)'::address, '("",a"b"c,1)'::address;
SELECT '(Ann,"(Main,1,2)","{sad,glad}",1.239)'::person;
SELECT 'a,b,1)'::address;
SELECT '(a,b)'::address;
SELECT '(a,b,1,2)'::address;
SELECT '(a,b,1) x'::address;
SELECT '(a,b,1'::address;
SELECT '(a,"b,1)'::address;
SELECT '(a,b,x)'::address;
SELECT '(a,toolong,1)'::address;
SELECT '{"(a,b,1)",NULL,"(,,)"}'::address[], '(a,b,1)'::text::address, ROW('a', 'b', 1)::address::text;

-- Rows cast to them.
SELECT ROW('a', 'toolong', '7')::address, ('a', NULL, 1.6)::address, pg_typeof(ROW('a', 'b', 1)::address);
SELECT ROW('Bo', ROW('a', 'b', '1'), '{glad}', 3)::person, ARRAY[ROW('a', 'b', '1'), NULL]::address[];
SELECT ROW('a', 'b')::address;
SELECT ROW('a', 'b', 1, 2)::address;
SELECT ROW('a', 'b', now())::address;
SELECT 1::address;
SELECT '(a,b,1)'::address::person;
SELECT s::address FROM (SELECT 'a', 'b', 2::bigint) s;

CREATE TABLE site (
  id int PRIMARY KEY,
  at address DEFAULT ROW('none', '0', 0)::address CHECK ((at).floor < 100),
  keeper person,
  others address[],
  CONSTRAINT known CHECK (at IS NOT NULL OR keeper IS NULL)
);
INSERT INTO site (id) VALUES (1);
INSERT INTO site VALUES (2, ('b', '2', 2), ('Ann', ('x', '9', 9), '{sad}', 1.005), ARRAY['(p,1,1)', '(q,2,2)']::address[]);
INSERT INTO site VALUES (3, NULL, NULL, NULL), (4, '(,,)', NULL, '{}'), (5, ROW('a', NULL, 1), NULL, NULL);
INSERT INTO site (id, at.street, at.floor, others[1].zip) VALUES (6, 'f', 6, '66');
INSERT INTO site (id, at) SELECT 7, ROW('g', '7', 7)::address;
INSERT INTO site (id, at) VALUES (8, ROW('a', 'toolong', 1));
INSERT INTO site (id, at) VALUES (8, ROW('a', 'b', 100));
INSERT INTO site (id, at) VALUES (8, ROW('a', 'b', 'c'::text));
INSERT INTO site (id, at, at.zip) VALUES (8, NULL, '1');
INSERT INTO site (id, at.zip) VALUES (8, DEFAULT);
INSERT INTO site VALUES (8, '(a,,1)', '(x,,,)');
PREPARE add AS INSERT INTO site (id, at) VALUES ($1, ROW($2, $3, $4)) RETURNING at;
EXECUTE add(9, 'i', '9', 9);
SELECT * FROM site ORDER BY id;

-- Fields.
SELECT id, (at).street, (site.at).floor + 1, (keeper).home.zip, (keeper).moods[1], others[2].street FROM site ORDER BY id;
SELECT (at).*, ((keeper).home).* FROM site WHERE id IN (2, 3) ORDER BY id;
SELECT (at).missing FROM site;
SELECT (id).street FROM site;
SELECT at.street FROM site;
SELECT id, at IS NULL, at IS NOT NULL, at IS DISTINCT FROM NULL, ROW(at) IS NULL FROM site ORDER BY id;
UPDATE site SET at.floor = (at).floor + 1, at.zip = 'new' WHERE id IN (1, 3) RETURNING at;
UPDATE site SET keeper.home.floor = '11', keeper.moods[2] = 'glad', others[2].floor = 5, others[3].street = 'r' WHERE id = 2 RETURNING keeper, others;
UPDATE site SET (at.street, at.zip) = ('m', 'n') WHERE id = 7 RETURNING at;
UPDATE site SET at.zip = 'toolong';
UPDATE site SET at.missing = 1;
UPDATE site SET id.x = 1;
UPDATE site SET at.floor = now();
UPDATE site SET at = NULL, at.floor = 1;
INSERT INTO site (id) VALUES (7) ON CONFLICT (id) DO UPDATE SET at.floor = (excluded.at).floor RETURNING at;

-- Comparison, grouping and indexes.
SELECT at FROM site ORDER BY at, id;
SELECT id FROM site WHERE at = ROW('b', '2', 2)::address OR at > '(m,n,0)'::address ORDER BY id;
SELECT id FROM site WHERE at = '(b,2,2)';
SELECT '(a,,1)'::address = '(a,,1)'::address, '(a,,1)'::address < '(a,b,1)'::address, ROW('a', 'b'::varchar, 1) = NULL::address;
SELECT id FROM site WHERE at IN ('(b,2,2)'::address, '(f,,6)'::address) OR '(p,1,1)'::address = ANY (others) ORDER BY id;
SELECT at, count(*) FROM (SELECT at FROM site UNION ALL SELECT at FROM site) s GROUP BY at ORDER BY at LIMIT 3;
SELECT a.id, b.id FROM site a JOIN site b ON a.at = b.at ORDER BY 1;
SELECT DISTINCT '({})'::loose;
SELECT coalesce(keeper, '(nobody,,,)'), CASE WHEN id = 1 THEN at END FROM site WHERE id < 3 ORDER BY id;
SELECT at FROM site UNION SELECT keeper FROM site;
CREATE UNIQUE INDEX ON site (at);
CREATE INDEX ON site (((at).zip));
INSERT INTO site (id, at) VALUES (10, '(b,2,2)');
SELECT id FROM site WHERE at = '(b,2,2)'::address;
SELECT id FROM site WHERE (at).zip = 'new' ORDER BY id;

-- Arrays and JSON.
SELECT array_agg(at ORDER BY id), pg_typeof(array_agg(at)) FROM site WHERE id < 4;
SELECT o.*, pg_typeof(o) FROM site, unnest(others) o WHERE id = 2;
SELECT * FROM unnest('{"(a,b,1)",NULL}'::address[]) WITH ORDINALITY AS u (s, z);
SELECT unnest(others), (unnest(others)).zip FROM site WHERE id = 2;
UPDATE site SET others = ARRAY(SELECT o FROM unnest(others) o WHERE o.floor > 1) || ROW('z', 'z', 0)::address WHERE id = 2 RETURNING others;
SELECT to_json(keeper), to_jsonb(others), row_to_json(at), json_build_object('k', at) FROM site WHERE id = 2;
SELECT json_build_object(at, 1) FROM site;
SELECT * FROM json_populate_record(NULL::person, '{"name": "J", "home": {"zip": "1", "floor": 2}, "moods": ["sad"], "worth": 1.111}');
SELECT jsonb_populate_record(keeper, '{"home": {"zip": "2"}}'), pg_typeof(jsonb_populate_record(keeper, '{}')) FROM site WHERE id = 2;
SELECT * FROM jsonb_to_recordset('[{"a": {"street": "s"}, "b": [{"floor": 1}, "(t,,)"]}]') AS r (a address, b address[]);
SELECT * FROM json_populate_record(NULL::person, '{"home": 1}');
COPY (SELECT * FROM site ORDER BY id) TO STDOUT;
COPY site (id, at) FROM STDIN (FORMAT csv);
11,"(""a b"",1,1)"
\.
ALTER TABLE site ADD spare address DEFAULT '(s,s,1)';
SELECT at, spare FROM site WHERE id = 11;

-- Catalogs.
CREATE VIEW floors AS SELECT (at).floor, ROW((at).street, 'x', 1)::address AS moved, at IS NULL AS lost FROM site;
COMMENT ON TYPE address IS 'where';
COMMENT ON COLUMN address.zip IS 'postal';
\d+ address
\d person
\dT
\d site
SELECT pg_get_viewdef('floors') ~ 'ROW.*::address AS moved';
SELECT typname, typtype, typcategory, typlen, typrelid::regclass FROM pg_type WHERE typname ~ '^_?address' ORDER BY 1;
SELECT column_name, data_type, udt_name FROM information_schema.columns WHERE table_name = 'site' ORDER BY ordinal_position;
ALTER TYPE address RENAME TO place;
CREATE SCHEMA elsewhere;
ALTER TYPE place SET SCHEMA elsewhere;
SELECT moved, pg_typeof(moved) FROM floors WHERE floor = 6;
BEGIN;
CREATE TYPE brief AS (a int);
SELECT '(1)'::brief;
ROLLBACK;
SELECT '(1)'::brief;

DROP TYPE elsewhere.place;
DROP TYPE mood;
DROP DOMAIN person;
DROP TYPE person CASCADE;
DROP TYPE elsewhere.place CASCADE;
SELECT * FROM site WHERE id = 2;
DROP TYPE mood, nothing, loose;
