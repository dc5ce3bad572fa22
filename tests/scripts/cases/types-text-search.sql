-- tsvector, tsquery and regconfig
\set ECHO queries
SET default_text_search_config = 'english';
SHOW default_text_search_config;
SELECT v::tsvector FROM unnest(ARRAY['', 'b a:3,1A,3b,20000 a:2c', $$'it''s' 'a b':1 c\ d \\ é ab$$]) v;
SELECT 'a:0'::tsvector;
SELECT $$'a$$::tsvector;
SELECT repeat('a', 2048)::tsvector;
SELECT v::tsquery, numnode(v::tsquery) FROM unnest(ARRAY['a & (b | !c) <2> d:*ab', '!(a & b) | !!c', 'a <-> (b <-> c) & (d & e)', $$'x y':c<0>z$$]) v;
SELECT 'a b'::tsquery;
SELECT 'a &'::tsquery;
SELECT '(a'::tsquery;
SELECT 'a <20000> b'::tsquery;
SELECT 'english'::regconfig, 'pg_catalog.SIMPLE'::regconfig, get_current_ts_config();
SELECT 'klingon'::regconfig;
SELECT to_tsvector(v), to_tsvector('simple', v) FROM unnest(ARRAY[
  'The quick foxes were jumping over Lazy dogs'' skies, generously.',
  'state-of-the-art foo-bar2 naïve-cafés x-1 a-b-12 COVID-19 3-way',
  '12 -3 +4.5 1e10 6.02E-23 1.2.3 -1.2.3 1,000 10.0.0.1 5th 1/2',
  'ann.lee@example.com a_b@c.org. x@y http://www.example.com:8080/a/b?q=1#top example.com/ foo.c',
  '/usr/local/bin ../up ./here ~/mine and/or file_name.tar.gz e.g. a..b',
  '<p class="x">Tags &amp; entities</p> <script>hidden()</script> a<b <!-- no --> shown',
  'Ünïcode ΣΊΣΥΦΟΣ 日本語 हिन्दी don’t']) v;
SELECT to_tsvector('{"b": ["cats", 1, "the"], "a": "running dogs"}'::jsonb), length(to_tsvector(repeat('x ', 300))::text);
SELECT to_tsquery(v) FROM unnest(ARRAY['Cats:AB & !dogs:*', 'the & (cats | a)', 'cats <-> the <-> dogs', '(the <-> cats) <2> (dogs <-> a) <-> x', 'foo-bar', $$'big of cats'$$, 'the']) v;
SELECT plainto_tsquery(v), phraseto_tsquery(v), websearch_to_tsquery(v) FROM unnest(ARRAY['the cats of rome', '"sad cat" or fat -rat', 'or a:b & (c | -"d e', 'x or']) v;
SELECT 'a'::tsquery && 'b | c', 'a'::tsquery || 'b', 'a'::tsquery <-> 'b', !!'a & b'::tsquery, tsquery_phrase('a', 'b', 3);
SELECT q, v @@ q, q @@ strip(v), ts_rank(v, q), ts_rank(v, q, 1 | 32), ts_rank('{1,0.5,-1,0}', v, q, 2), ts_rank_cd(v, q), ts_rank_cd(v, q, 4 | 16)
FROM (VALUES ('a:1A,5 b:2,9B c:3 abc:7C'::tsvector)) t (v),
  unnest('{a,a:B,a & c,a | z,!a,a:*C,a <-> b,a <2> c,b <-> a,a <-> !c,(a | b) <-> c,a <-> (b & c),!(a <-> c),a <-> b <-> c}'::tsquery[]) q;
SELECT 'a' @@ 'b'::text, 'fat cats' @@ 'cat', 'fat cats'::text @@ 'cat & !fat'::tsquery;
SELECT setweight(v, 'A'), setweight(v, 'b', '{a}'), v || v, strip(v), length(v), ts_delete(v, 'a'), ts_filter(v, '{c}'), tsvector_to_array(v), array_to_tsvector('{b,a}')
FROM (VALUES ('a:1,3C b:2 c'::tsvector)) t (v);
SELECT * FROM unnest('a:1,3C b'::tsvector);
SELECT v FROM unnest('{b,a:1,a:2,a:1A,a b,aa,""}'::tsvector[]) v ORDER BY 1;
SELECT v FROM unnest('{a,b,c,d,aa,!a,a & b,a | b,b & a,a <-> b,a <2> b}'::tsquery[]) v ORDER BY 1;
SELECT ts_headline(v, q), ts_headline('english', v, q, 'MinWords=2, MaxWords=5, StartSel=[, StopSel="] "'),
  ts_headline(v, q, 'MaxFragments=2, MaxWords=4, MinWords=1, FragmentDelimiter=~'), ts_headline(v, q, 'HighlightAll=true')
FROM (VALUES ('In 2024 the <i>well-fed</i> cats of Rome slept on warm stones, while hungry dogs watched every cat from example.com/walls and waited for the night.')) t (v),
  unnest('{cat,cat & dog,warm <-> stone,fed | night,absent}'::tsquery[]) q;
SELECT ts_headline('a', 'a', 'MinWords=9, MaxWords=3');
SELECT ts_headline('a', 'a', 'Colour=red');
CREATE TABLE posts (
  id serial PRIMARY KEY, title text, body varchar(200), saved tsquery DEFAULT 'a & b', language regconfig DEFAULT 'simple',
  words tsvector GENERATED ALWAYS AS (setweight(to_tsvector('english', coalesce(title, '')), 'A') || to_tsvector('english', body)) STORED);
CREATE INDEX ON posts USING gin (words);
CREATE INDEX ON posts USING gist (to_tsvector(language, title));
CREATE INDEX ON posts USING gin (to_tsvector(title));
CREATE INDEX ON posts USING hash (words);
\d posts
INSERT INTO posts (title, body) SELECT 'Post ' || n, (ARRAY['Cats chase mice', 'Dogs chased cats', 'A catalogue', NULL])[n % 4 + 1] || ' w' || n % 7 FROM generate_series(1, 200) n;
UPDATE posts SET body = 'Mice sleep' WHERE id < 9;
SELECT q, (SELECT count(*) FROM posts WHERE words @@ q) FROM unnest('{cat,cat & w1,mice | dog & w2,!cat,cat & !dog,dog | !cat,cat:*,ca:*,catal:*,chase <-> cat,cat:A,post:A}'::tsquery[]) q;
SELECT count(*) FROM posts WHERE to_tsquery('w2') @@ words;
SET client_min_messages = warning;
SELECT count(*) FROM posts WHERE words @@ to_tsquery('the');
SELECT id FROM posts WHERE to_tsvector(language, title) @@ '17';
SELECT id, ts_rank(words, q) FROM posts, websearch_to_tsquery('mice or 12') q WHERE words @@ q ORDER BY 2 DESC, 1 LIMIT 3;
SELECT 'a:16383'::tsvector || 'a:1A b:2', 'a:16382'::tsvector || 'b:1,2A';
-- A long vector is searched by halves.
SELECT count(*) FILTER (WHERE v @@ ('w' || n)::tsquery), count(*) FILTER (WHERE v @@ ('w' || n || ':*')::tsquery)
FROM (SELECT string_agg('w' || 2 * n || ':' || n, ' ')::tsvector FROM generate_series(1, 4000) n) t (v), generate_series(0, 8001) n;
-- Large statements write their entries in order at the end. Prefixes may be short, long or of very many words.
CREATE TABLE notes (id int PRIMARY KEY, words tsvector);
CREATE INDEX ON notes USING gin (words);
INSERT INTO notes SELECT n, format('w%s é%s %s%s', n, n % 3, repeat('x', 40), n % 5)::tsvector FROM generate_series(1, 2000) n;
UPDATE notes SET id = id - 1, words = words || 'moved' WHERE id = 1;
UPDATE notes SET words = ts_delete(words, 'é1') || 'new' WHERE id < 1500;
DELETE FROM notes WHERE id BETWEEN 1000 AND 1700;
SELECT right(q::text, 20), (SELECT count(*) FROM notes WHERE words @@ q) AS indexed, (SELECT count(*) FROM notes WHERE (words @@ q) IS TRUE) AS scanned
FROM unnest('{w:*,w1:*,w10:* & é:*,é1,new | m:*,z:*,xx:* & w77}'::tsquery[] || ARRAY[repeat('x', 40) || '2', repeat('x', 35) || ':*', repeat('x', 32)]::tsquery[]) q;
BEGIN;
TRUNCATE notes;
INSERT INTO notes SELECT n, format('w%s v%s', n, n % 3)::tsvector FROM generate_series(1, 3000) n;
SELECT count(*) FROM notes WHERE words @@ 'v1 & w2:*';
INSERT INTO notes SELECT -n, array_to_tsvector(ARRAY(SELECT 'many' || 1000 * n + i FROM generate_series(1, 1000) i)) FROM generate_series(1, 130) n;
SELECT count(*) FROM notes WHERE words @@ 'many:*';
COMMIT;
SET default_text_search_config = 'german';
SHOW default_text_search_config;
SELECT to_tsvector('english', 'cats');
