-- GIN indexes find what a scan finds, through every kind of change.
SET client_min_messages = warning;
CREATE EXTENSION pg_trgm;
CREATE EXTENSION btree_gin;
CREATE TABLE docs (id int PRIMARY KEY, owner int, body jsonb, tags text[], title varchar(40));
CREATE INDEX ON docs USING gin (body);
INSERT INTO docs SELECT n, n % 7, jsonb_build_object('n', n % 50, 'list', jsonb_build_array(n % 3, jsonb_build_object('k', n % 4 = 0)), 'key' || n % 9, NULL),
  ARRAY['t' || n % 5, 'u' || n % 11, NULL], 'Title ' || n || '%' FROM generate_series(1, 600) n;
INSERT INTO docs VALUES (601, NULL, '"key1"', '{}', ''), (602, 1, '["key1", 1.0]', NULL, NULL), (603, 1, '{}', '{NULL}', 'İstanbul ΟΔΟΣ'), (604, 2, NULL, '{t1,t1}', 'ab');
CREATE INDEX docs_path ON docs USING gin ((body -> 'list') jsonb_path_ops) WITH (fastupdate = off) WHERE id > 10;
CREATE INDEX CONCURRENTLY docs_tags ON docs USING gin (owner, tags);
CREATE INDEX docs_title ON docs USING gin (title public.gin_trgm_ops);
CREATE INDEX docs_lower ON docs USING gist (lower(title) gist_trgm_ops);
\d docs
CREATE UNIQUE INDEX ON docs USING gin (body);
CREATE INDEX ON docs USING gin (body DESC);
CREATE INDEX ON docs USING gin (tags jsonb_path_ops);
CREATE INDEX ON docs USING gin ((body::json));
CREATE INDEX ON docs (title gin_trgm_ops);
CREATE VIEW found (body, scalar, keys, list, tags, owner, title) AS SELECT
  ARRAY[(SELECT sum(id) FROM docs WHERE body @> '{"n": 7.0}'), (SELECT sum(id) FROM docs WHERE '{"n": 8, "list": [{"k": true}, 2]}' <@ body),
    (SELECT sum(id) FROM docs WHERE body @> '{}'), (SELECT sum(id) FROM docs WHERE body @> NULL), (SELECT sum(id) FROM docs WHERE body @> '{"key1": null}')],
  ARRAY[(SELECT sum(id) FROM docs WHERE body @> '1'), (SELECT sum(id) FROM docs WHERE body @> '"key1"')],
  ARRAY[(SELECT sum(id) FROM docs WHERE body ? 'key1'), (SELECT sum(id) FROM docs WHERE body ?| '{key2,key3,none,NULL}'),
    (SELECT sum(id) FROM docs WHERE body ?& '{n,key4}'), (SELECT sum(id) FROM docs WHERE body ?& '{}'), (SELECT sum(id) FROM docs WHERE body ?| '{}')],
  (SELECT sum(id) FROM docs WHERE body -> 'list' @> '[1, {"k": false}]' AND id > 10),
  ARRAY[(SELECT sum(id) FROM docs WHERE tags @> '{t1,u2}'), (SELECT sum(id) FROM docs WHERE tags && '{t1,u2,u3}'), (SELECT sum(id) FROM docs WHERE tags @> '{}'),
    (SELECT sum(id) FROM docs WHERE tags = '{t1,t1}'), (SELECT sum(id) FROM docs WHERE tags = '{NULL}'), (SELECT sum(id) FROM docs WHERE tags @> '{NULL}')],
  (SELECT sum(id) FROM docs WHERE owner = 3::bigint AND tags && '{t0}'),
  ARRAY[(SELECT sum(id) FROM docs WHERE title ILIKE '%tle 12_\%'), (SELECT sum(id) FROM docs WHERE title LIKE '%title%'), (SELECT sum(id) FROM docs WHERE title LIKE 'a_'),
    (SELECT sum(id) FROM docs WHERE title LIKE '%ΟΔΟΣ'), (SELECT sum(id) FROM docs WHERE lower(title) LIKE 'title 59%')];
SELECT * FROM found;
UPDATE docs SET body = body || '{"n": 7}', tags = tags || '{u2}', title = 'x' || title WHERE tags @> '{t1}';
UPDATE docs SET id = id + 1000 WHERE body ? 'key3';
DELETE FROM docs WHERE body @> '{"list": [0]}' AND tags && '{t2,t3}';
INSERT INTO docs VALUES (1, 3, '{"n": 7}', '{t0}', 'Title 121%'), (700, 3, '{"n": 7}', '{t0}', NULL) ON CONFLICT (id) DO UPDATE SET tags = excluded.tags;
BEGIN;
DELETE FROM docs WHERE id < 300;
SELECT * FROM found;
ROLLBACK;
SELECT * FROM found;
SELECT d.id FROM (VALUES ('{t4,u4}'::text[]), ('{t0,u1}')) v (wanted) JOIN docs d ON d.tags @> wanted ORDER BY d.id DESC LIMIT 4;
ALTER TABLE docs DROP CONSTRAINT docs_pkey;
REINDEX TABLE docs;
SELECT * FROM found;
CREATE TABLE copied (LIKE docs INCLUDING ALL);
BEGIN;
TRUNCATE copied;
COPY copied (id, tags) FROM STDIN;
1	{a,b}
2	{b}
\.
COMMIT;
SELECT id FROM copied WHERE tags @> '{b}' ORDER BY 1;
