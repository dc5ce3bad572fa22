-- Reading, building and changing JSON.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
CREATE TABLE t AS SELECT v::json j, v::jsonb b FROM unnest(ARRAY['{"a": {"b" : [1,  "x\ny"]}, "n": null, "0": false}', ' [10, "a", {"a":1}] ', '"a"', 'null']) v;
SELECT j -> 'a', j ->> 'n', j -> 0, j ->> -2, j #> '{a,b}', j #>> '{a,b,1}', j #>> '{}', j #> '{0}', json_typeof(j), json_extract_path_text(j, 'a', 'b'), json_strip_nulls(j) FROM t;
SELECT b -> 'a', b -> 'n', b -> 0, b ->> -2, b #> '{a,b}', b #>> '{a,b,-1}', b #>> '{}', b #> '{NULL}', jsonb_typeof(b), jsonb_extract_path(b, '2', 'a'), jsonb_strip_nulls(b) FROM t;
SELECT b ? 'a', b ?| '{n,z}', b ?& '{a,n}', b @> '"a"', b @> '{"a":{"b":[1.0]}}', b @> '[{}]', b <@ b, b @> '{"a":{"b":1}}', b || '{"n":1}', b || '[1]' FROM t;
SELECT b - 'a', b - '{a,n}'::text[], b #- '{2,a}', jsonb_pretty(b) FROM t WHERE jsonb_typeof(b) IN ('array', 'object');
SELECT '[1,2]'::jsonb - -1, '[1,2]'::jsonb - 5, '[1,2]'::jsonb - -5, jsonb_pretty('{"a":[],"b":{}}');
SELECT jsonb_exists('["a"]', 'a'), jsonb_exists_any('{"a":1}', '{NULL,b}'), jsonb_exists_all('{"a":1}', '{NULL,a}');
SELECT '1'::jsonb - 'a';
SELECT '{}'::jsonb - 0;
SELECT p, jsonb_set(v, p::text[], '0'), jsonb_set(v, p::text[], '0', false), v #- p::text[] FROM (SELECT '{"a":[1,2],"cc":{}}'::jsonb v) s, unnest(ARRAY['{}', '{b}', '{a,0}', '{a,-1}', '{a,9}', '{a,-9}', '{x,y}', '{cc,d}', '{a,0,z}']) p;
SELECT jsonb_insert('[1,2]', '{1}', '0'), jsonb_insert('[1,2]', '{1}', '0', true), jsonb_insert('{}', '{a}', '0'), jsonb_set('{}', '{a}', NULL);
SELECT jsonb_insert('{"a":1}', '{a}', '0');
SELECT jsonb_set('[1]', '{a}', '0');
SELECT jsonb_set('1', '{a}', '0');
SELECT * FROM json_each('{"b": [1, 2], "a": "x", "b": null}');
SELECT * FROM jsonb_each_text('{"b": [1,2], "a": "x", "c": null}');
SELECT value FROM jsonb_array_elements('[1, "a", null]');
SELECT json_array_elements_text('[1, "a", null]');
SELECT jsonb_object_keys('{"bb":1,"c":2}'), json_array_length('[1,[2]]');
SELECT format('SELECT * FROM %s_%s(%L)', t, f, v) FROM unnest(ARRAY['json', 'jsonb']) t, (VALUES ('array_length', '{}'), ('array_length', '1'), ('object_keys', '[]'), ('each', '[]'), ('each_text', '1'), ('array_elements', '{}'), ('array_elements_text', '1')) c (f, v) ORDER BY 1 \gexec
SET TIME ZONE 'Europe/Paris';
SELECT json_build_array(1, 1.50, 'a"', true, NULL, 'NaN'::float8, 1e20::float8, date '2024-01-01', timestamp '2024-01-01 12:00:00.5', timestamptz '2024-01-01', interval '1 day', ARRAY[[1], [NULL::int]], '{"a":  1}'::json, '\x01'::bytea, 'a'::char(2));
SELECT json_build_object('b', 1, 2, ARRAY['x'], 'b', NULL), jsonb_build_object('b', 1, true, 1e20::float8, 'b', '{"z":1}'::json), json_build_object(), jsonb_build_array(), to_json('a'::text), to_jsonb(ARRAY[1.0]), to_jsonb(NULL::int), array_to_json('{}'::int[]);
SELECT json_build_object('a');
SELECT json_build_object(NULL, 1);
SELECT jsonb_build_object(NULL, 1);
SELECT jsonb_build_object(ARRAY[1], 1);
SELECT json_object('{a,1,b,NULL}'::text[]), jsonb_object('{a,b}', '{1,2}');
SELECT json_agg(v), jsonb_agg(v), json_agg(ARRAY[v]), json_object_agg(coalesce(v, 0), v), jsonb_object_agg(coalesce(v, 0), v) FROM unnest(ARRAY[1, NULL]) v;
SELECT json_object_agg(NULL::text, 1);
SELECT jsonb_object_agg(NULL::text, 1);
