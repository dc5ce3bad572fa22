-- SQL/JSON paths.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
CREATE TABLE t AS SELECT '{"a": [1, 2.5, "x", null], "o": [{"n": "ab", "v": 1}, {"n": "cd", "v": 5}], "k y": true}'::jsonb j;
SELECT p, jsonb_path_query_array(j, p, '{"min": 2}') FROM t, unnest(ARRAY['$.a', '$."k y"', 'lax $.a[*]', '$.a[1 to 2, last]', '$.a[last - 1]', '$.a[9]', '$.missing.x', '$.o.n', '$.o[0].*', 'strict $.**.v', '$.a ? (@ >= $min)', '$.o ? (@.v > 1 && @.n != "x").n', '$.o ? (!(@.v == 1) || @.n starts with "a").v', '$.o.n ? (@ like_regex "^C" flag "i")', '$.a ? ((@ > 0) is unknown)', '$ ? (exists(@.a)).o.size()', '$.a[*].type()', '-$.o.v', '($.a[1] + 1) * 2 % 4', '$.a[1].floor()', '$.o.v > 3', '$.a == null', '$."k y"[0]', '1 / 3']::jsonpath[]) p;
SELECT j @? '$.a ? (@ > 2)', j @? 'strict $.z', j @@ '$.o.v == 5', j @@ '$.a', jsonb_path_exists(j, '$.z'), jsonb_path_match(j, '$.a[0] < 0'), jsonb_path_query_first(j, '$.o.n'), jsonb_path_query_first(j, 'strict $.z', '{}', true) FROM t;
SELECT jsonb_path_query(j, '$.o[*].v') FROM t;
SELECT format('SELECT jsonb_path_query(j, %L) FROM t', p) FROM unnest(ARRAY['strict $.z', 'strict $.a.b', 'strict $.a[9]', 'strict $[*]', '$.a + 1', '$.a[2].abs()', '1 / 0', '$x', '$.', '@', '$ ? (1)', '']) p \gexec
