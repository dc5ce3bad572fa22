-- LIKE, SIMILAR TO and regular expressions.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT p, array_agg(t ORDER BY t) FILTER (WHERE t LIKE p) FROM unnest(ARRAY['', '%', '_', '__', 'a%', '%a', '%_a%', 'a%a', '%b_', '_%_', 'a\%', '%\\%', '%a%b%', 'a_b']) p, unnest(ARRAY['', 'a', 'aa', 'ab', 'a%', '😀', 'b😀', 'a\b', E'a\nb']) t GROUP BY p ORDER BY p;
SELECT 'ÉA' ILIKE 'é_', 'a' NOT ILIKE 'A', 'a%' LIKE 'a#%' ESCAPE '#', 'a\' LIKE 'a\' ESCAPE '', 'a' LIKE 'a\', repeat('a', 50) LIKE '%' || repeat('a_', 20) || '%';
SELECT 'ab' LIKE 'a\';
SELECT 'a' LIKE 'a' ESCAPE 'xy';
SELECT repeat('a', 5000) LIKE repeat('%a', 50) || '%b', repeat('a', 5000) ~ '^(a+)+b$', repeat('a', 5000) ~ '(a|aa)*b';
SELECT 'abc' SIMILAR TO 'a%', 'abc' SIMILAR TO '%(b|d)_', 'a.c' SIMILAR TO 'a.c', 'abc' SIMILAR TO 'a.c', 'a_' SIMILAR TO '[a-c]+[_]', substring('foobar' SIMILAR '%#"o_b#"%' ESCAPE '#');
SELECT p, regexp_match(E'Foo bar12 é_x\nbaz]-', p) FROM unnest(ARRAY['o*', 'a|ar|ar1', '(\w+) (\w+?)', '\d{2}', '[[:alpha:]]+_', '\mbar', 'r\d+\M', '\ybaz\y', 'x.b', '(?n)^baz', '(?i)FOO', '(x)|(F)', '[]-]+', '[^\w\s]', '(.*?)(\d+)(.*)', '(?<=r)\d', '(o*?F)+o*', '(Fo?)+?o*', '\u00e9', '(?x) b a z # end', '***=z]', 'a{', '\Z', '[\d]\s']) p;
SELECT format('SELECT %L ~ %L', 'a', p) FROM unnest(ARRAY['(', 'a)', '[a', '*a', 'a**', 'a{2,1}', 'a{256}', 'a{1', '[z-a]', '[[:foo:]]', '\', '\q', '(?z)a']) p \gexec
SELECT 'É' ~* 'é', 'a' !~ 'b', 'a'::name !~* 'A', 'a'::char(3) ~ 'a$', substring('foobar' FROM 'o.b'), substring('foobar' FROM 'o(.)b'), substring('a' FROM '(b)?a');
SELECT regexp_replace('abab', 'a', 'X'), regexp_replace('abAb', 'a(.)', '[\1\&\2\\$1]', 'gi'), regexp_replace('a😀', '', '-', 'g'), regexp_replace('abc', 'b*', '-', 'g'), regexp_replace('aaaa', 'a', 'X', 2, 2), regexp_replace('aaa', '^a', 'X', 'g');
SELECT regexp_matches('a1b22', '([a-z])(\d+)', 'g');
SELECT regexp_split_to_array('a  b c', '\s+'), regexp_split_to_array('a😀c', ''), regexp_split_to_array(',a,', ','), regexp_split_to_array('a b', '\s*');
SELECT regexp_split_to_table('a,b', ',');
SELECT regexp_count('abab', 'ab', 2), regexp_like('A', 'a', 'i'), regexp_instr('😀abab', 'a(b)', 1, 2, 1), regexp_instr('ab', 'x'), regexp_substr('a1b2', '[a-z](\d)', 1, 2, '', 1);
SELECT regexp_match('a', 'a', 'g');
SELECT regexp_replace('a', 'a', 'b', 'z');
SELECT regexp_count('a', 'a', 0);
