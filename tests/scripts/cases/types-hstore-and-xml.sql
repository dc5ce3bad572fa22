-- hstore and xml
SET client_min_messages = warning;
CREATE EXTENSION hstore;
\set ECHO queries
SELECT v::hstore FROM unnest(ARRAY['', 'bb=>1, c => NULL, a=>"NULL", c=>2,', '"a \"b\""=>\,x, é=>""']) v;
SELECT hstore('a', NULL), hstore(ARRAY['a', '1']), hstore('{a,b}'::text[], '{1,NULL}'), '{{a,1},{b,2}}'::text[]::hstore, hstore(ROW(1, true));
SELECT hstore('{a}'::text[]);
SELECT hstore('{NULL,a}'::text[]);
SELECT hstore('{a,b}'::text[], '{1}');
CREATE TABLE things (id serial, facts hstore DEFAULT 'a=>1' CHECK (NOT facts ? 'bad'), past hstore[]);
CREATE INDEX ON things USING gin (facts);
CREATE INDEX ON things USING gist (facts);
CREATE INDEX ON things ((facts -> 'a'));
INSERT INTO things (facts, past) VALUES ('a=>1, b=>NULL, cc=>3', ARRAY['a=>1'::hstore]);
\d things
SELECT facts -> 'a', facts['cc'], facts -> '{cc,z}'::text[], facts ? 'b', defined(facts, 'b'), facts || 'a=>2', facts - 'a'::text, facts - '{a,b}'::text[], facts - 'a=>2, cc=>3', slice(facts, '{a,z}'), past FROM things;
SELECT akeys(facts), avals(facts), %% facts, %# facts, facts::json, facts::jsonb, to_json(things), to_jsonb(facts) FROM things;
SELECT key, value, skeys('x=>1'), svals('x=>1') FROM things, each(facts);
UPDATE things SET facts['d'] = 4 RETURNING facts;
INSERT INTO things (facts) SELECT hstore('k' || n % 5, (n % 3)::text) FROM generate_series(1, 100) n;
SELECT (SELECT count(*) FROM things WHERE facts @> 'k1=>2'), (SELECT count(*) FROM things WHERE facts @> 'b=>NULL'), (SELECT count(*) FROM things WHERE facts ?| '{k1,a}'),
  (SELECT count(*) FROM things WHERE facts ?& '{a,b}'), (SELECT count(*) FROM things WHERE facts <@ 'k1=>2'), count(DISTINCT facts) FROM things WHERE facts <> 'k1=>1';
SELECT v FROM unnest('{b=>1,ab=>NULL,a=>b,a=>NULL,"a=>\"\"",""}'::hstore[]) v ORDER BY 1;
SELECT v::xml, v::xml::text FROM unnest(ARRAY['', 'text <a b="1">&lt;&#65;</a><c/>', '<?xml version="1.0" encoding="UTF-8"?><a/>', $$<?xml version='1.1' standalone='yes'?><a/>$$,
  '<!-- c --><!DOCTYPE a [<!ENTITY e "x">]><a>&e;<![CDATA[<]]></a>']) v;
SELECT '<a>'::xml;
SELECT '<a>&e;</a>'::xml;
SELECT '<a b="1" b="2"/>'::xml;
SELECT '</_><_>'::xml;
SELECT '<a/>'::xml = '<a/>';
SELECT to_json('<a/>'::xml), '{<a/>,b}'::xml[];
