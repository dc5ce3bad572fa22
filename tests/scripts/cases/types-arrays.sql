-- Arrays: literals, bounds, order, operators and functions.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT format('SELECT %L::text[]', v) FROM unnest(ARRAY['{}', ' { a , b c ,"", NULL, "null", \NULL} ', '{"a\"b","c\\d","{}",a\,b,a\ }', '{{a,b},{c,d}}', '[0:1]={a,b}', '[2]={a,b}', '[0:2]={a,b}', '[1:0]={}', '{{a},{b,c}}', '{a,{b}}', '{{a},b}', '{a,}', '{,a}', '{a', '{"a', '{a}b', '{"a"b}', '{a"b"}', 'a', '', '{{{{{{{a}}}}}}}', '{{}}']) v \gexec
SELECT '{1,x}'::int[];
SELECT '{1.55,2}'::numeric(2, 1)[], '{abc}'::varchar(2)[], ARRAY[1.5, 2.5]::int[], ARRAY['1']::text[]::int8[], ARRAY[true], ARRAY[timestamp '2024-01-01'], ARRAY['\x01'::bytea], ARRAY[1, 2]::text;
SELECT v FROM (VALUES ('{1,2}'::int[]), ('{}'), ('{1}'), ('{NULL}'), ('{1,NULL}'), ('{{1,2}}'), ('[0:1]={1,2}'), ('{2}')) t (v) ORDER BY v;
SELECT a[2][1], a[1], a[3][1], a[1:1], a[:][2:], a[3:], array_dims(a), array_ndims(a), cardinality(a), array_length(a, 2), array_upper(a, 3) FROM (SELECT ARRAY[[1, 2], [3, 4]] a) t;
SELECT ARRAY[[1], [2, 3]];
SELECT ARRAY[1] || 2, 0 || ARRAY[1], ARRAY[1] || '{2}', ARRAY[1] || 2.5, ARRAY[1] || NULL, ARRAY[1] || NULL::int, ARRAY[[1]] || ARRAY[2], ARRAY[2] || ARRAY[[1]], '[0:0]={1}'::int[] || 2, array_append(NULL, 1), array_cat('{}'::int[], NULL);
SELECT ARRAY[[1]] || ARRAY[1, 2];
SELECT ARRAY[[1]] || 1;
SELECT ARRAY['a'] || 'b';
SELECT ARRAY[1, 2] @> '{2,2}', ARRAY[1, NULL] @> '{NULL}', ARRAY[1] @> '{}', ARRAY[1.0] <@ '{1,2}', ARRAY[1] && '{2}', ARRAY[1, NULL] = ARRAY[1, NULL];
SELECT ARRAY[1] = ARRAY[1::int8];
SELECT ARRAY['1'::json] = ARRAY['1'::json];
SELECT array_position('{a,b,a}'::text[], 'a', 2), array_position(ARRAY[1, NULL], NULL), array_positions('[0:2]={1,2,1}'::int[], 1), array_remove(ARRAY[1, NULL, 1], 1), array_replace(ARRAY[1, NULL], NULL, 0), trim_array(ARRAY[1, 2, 3], 1), array_fill(0, '{2,1}', '{0,5}');
SELECT array_remove(ARRAY[[1]], 1);
SELECT array_to_string(ARRAY[1, NULL, 2], ','), array_to_string(ARRAY[1, NULL], ',', '*'), string_to_array('a,,b', ','), string_to_array('a,b', ',', 'b'), string_to_array('a😀', NULL), string_to_array('', ','), string_to_array('ab', '');
SELECT generate_subscripts('[3:4]={a,b}'::text[], 1, true);
SELECT array_length('{}', 1);
SELECT array_agg(v), array_agg(ARRAY[v, 0]), max(ARRAY[v]) FROM unnest(ARRAY[1, NULL, 3]) v;
SELECT array_agg(v) FROM (VALUES (ARRAY[1]), (ARRAY[1, 2])) t (v);
