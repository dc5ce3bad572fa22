-- Rows as values: constructors, whole-row references, fields, and rows that an outer join lacks.
\set ECHO queries
CREATE TABLE owner (id int PRIMARY KEY, name text);
CREATE TABLE pet (id int PRIMARY KEY, owner_id int, name text);
INSERT INTO owner VALUES (1, 'ash'), (2, NULL);
INSERT INTO pet VALUES (1, 1, 'rex, "the" dog'), (2, 1, NULL);
SELECT ROW(1, 'a b', NULL), (2, true), ROW(), ROW(owner.*, 3) FROM owner ORDER BY id;
SELECT o, (o).name, (o).*, to_json(o), row_to_json(o.*) FROM owner o ORDER BY o;
SELECT o.id, json_agg(p ORDER BY p.id), count(p), count(p.*) FROM owner o LEFT JOIN pet p ON p.owner_id = o.id GROUP BY o.id ORDER BY 1;
SELECT o.id, to_jsonb(p) FROM owner o LEFT JOIN LATERAL (SELECT name FROM pet WHERE owner_id = o.id AND id = 2) p ON true ORDER BY 1;
SELECT to_json(o) FROM owner o GROUP BY o.id ORDER BY o.id;
SELECT o IS NULL, o IS NOT NULL, ROW(NULL, NULL) IS NULL FROM owner o ORDER BY id;
SELECT (r).name FROM (SELECT o AS r FROM owner o) x ORDER BY 1;
SELECT (jsonb_each('{"a":1,"b":2}')).key;
SELECT jsonb_each_text('{"a":1}');
SELECT g FROM generate_series(1, 2) g (n);
SELECT count(DISTINCT (owner_id, name)) FROM pet;
SELECT id FROM pet WHERE (id, owner_id) = (SELECT 1, 1);
SELECT id FROM pet WHERE (id, owner_id) > (SELECT 1, 1);
UPDATE owner o SET (id, name) = (SELECT o.id + 10, max(name) FROM pet WHERE owner_id = o.id) RETURNING *;
SELECT (o).missing FROM owner o;
SELECT (id).x FROM owner;
SELECT ('{"a":[1,2]}'::jsonb)['a'][1];
