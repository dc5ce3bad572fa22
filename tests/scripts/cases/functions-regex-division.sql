-- How a match is divided among groups; lookaround, back references and word boundaries.
\set VERBOSITY default
\set ECHO queries
\pset tuples_only on
SELECT p, t, regexp_match(t, p) FROM (VALUES ('abcd', '(a|ab)(c|bcd)(d*)'), ('weeknights', '(week|wee)(night|knights)'), ('abc01234xyz', '(.*?)(\d+)(.*)'), ('abc01234xyz', '(?:(.*?)(\d+)(.*)){1,1}'), ('aaa', '(a*)+'), ('bc', '(a*)*'), ('aaa', '(a*?)*'), ('abab', '(?:(a)|(b))*'), ('aaaaa', '(a{1,2}){0,3}'), ('cac', '(a)[ab]*| a??'), ('ac', '(a*(b*)+a+?){1,2}? *'), ('  ab  ', '^\s*(.*?)\s*$'), ('😀é😀', '(.)(.+)')) v (t, p);
SELECT substring('hello' SIMILAR '%#"l+#"%' ESCAPE '#');
SELECT regexp_replace('1234567', '(\d)(?=(\d{3})+$)', '\1,', 'g'), 'abc' ~ '^(?=.*a)(?!.*d).{3,}$', regexp_replace('aXbX', '(?<=a(?=X))X|(?<!^)b', '-', 'g');
SELECT regexp_replace('the the cat Cat', '\m(\w+) \1\M', '\1', 'gi'), 'abab' ~ '^(.+)\1$', 'aba' ~ '^(.+)\1$', 'b' ~ '(a)?b\1*', regexp_match('xaaaax', '(a+)\1{2}'), E'a\n' ~ 'a\12';
SELECT regexp_replace('élan vital', '\m(\w)', '[\1]', 'g'), 'café x' ~ 'caf\y', 'é' ~* '[^É]';
SELECT format('SELECT %L ~ %L', 'a', p) FROM unnest(ARRAY['\1', '(a\1)', '(a)(?=\1)', '(?=a)*', '^*', '[a-c-e]']) p \gexec
CREATE TABLE t (id int PRIMARY KEY, v text CHECK (v ~ '^\w'), d text GENERATED ALWAYS AS (substring(v FROM '\d+')) STORED);
CREATE UNIQUE INDEX ON t (regexp_replace(v, '\W', '', 'g')) WHERE v !~ '^x';
INSERT INTO t VALUES (1, 'a-1'), (2, 'x-1'), (3, 'x1');
\set VERBOSITY sqlstate
INSERT INTO t VALUES (4, 'a1');
INSERT INTO t VALUES (4, '-');
SELECT * FROM t WHERE id = regexp_count('aa', 'a') OR v ~ ANY (ARRAY['^a', 'z']) ORDER BY v ~ '-', id;
SELECT a.id, b.id FROM t a JOIN t b ON regexp_replace(a.v, '-', '') = b.v AND a.v ~ b.d ORDER BY 1;
SELECT v ~ 'x', count(*) FILTER (WHERE v ~ '-'), max(regexp_substr(v, '.$')) FROM t GROUP BY 1 ORDER BY 1;
SELECT sum(regexp_count(v, '.')) OVER (PARTITION BY v ~ 'x' ORDER BY id) FROM t ORDER BY id LIMIT regexp_count('aa', 'a');
ALTER TABLE t ALTER id TYPE text USING regexp_replace(id::text, '$', '!');
PREPARE p (bool) AS SELECT $1;
EXECUTE p ('a' ~ 'a');
