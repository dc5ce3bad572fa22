-- json and jsonb: syntax, normal form and order.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT v::json, v::jsonb FROM unnest(ARRAY[' {"bb": 1, "a" : [1.50, 1e2, -0], "é": null, "a": 2} ', '"\u00e9\ud83d\ude00\/\n\u001f"', '12345678901234567890.123', '[[], {}]', 'true', '1E-2']) v;
SELECT format('SELECT %L::jsonb', v) FROM unnest(ARRAY['', '{', '[1,]', '[1 2]', '{"a"}', '{"a":1,}', '{a:1}', '{1:1}', '{"a":1 "b"}', '01', '1.', '1.5.2', '-', '1e', '1x', 'tru', 'NaN', '"a', '"\x"', '"\u12g4"',  '"\ud83d"', E'"a\tb"', '1 2', '''a''', E'[1,\n2,\n?]']) v \gexec
SELECT '"\u0000"'::json;
\set VERBOSITY terse
SELECT '"\u0000"'::jsonb;
\set VERBOSITY default
SELECT v FROM unnest(ARRAY['{}', '[]', 'null', '"a"', '"B"', '1', '-1.5', 'true', 'false', '[2]', '[1,1]', '[[]]', '[null]', '{"b":1}', '{"aa":1}', '{"a":1,"b":0}']::jsonb[]) v ORDER BY v;
SELECT '{"a":1.0,"b":2}'::jsonb = '{"b":2,"a":1}', '1'::jsonb::int, '1.5'::jsonb::int, '1.50'::jsonb::numeric, 'true'::jsonb::bool, '"a"'::jsonb::text, '{"a": 1}'::json::jsonb::json;
SELECT '"1"'::jsonb::int;
SELECT 'null'::jsonb::bool;
SELECT '1'::json = '1'::json;
CREATE TABLE t (j jsonb PRIMARY KEY);
INSERT INTO t VALUES ('null'), ('false'), ('"null"'), ('1.10'), ('{"a": [null]}');
INSERT INTO t VALUES ('1.1');
SELECT j, j IS NULL, jsonb_typeof(j) FROM t ORDER BY j;
