-- The extensions citext and pg_trgm.
SET client_min_messages = warning;
CREATE EXTENSION citext;
CREATE EXTENSION pg_trgm;
CREATE TABLE people (email citext PRIMARY KEY CHECK (email <> 'ROOT' AND email ~ '^[a-z]'), name varchar(20), aliases public.citext[]);
INSERT INTO people VALUES ('Ann@Example.com', 'Ann', '{A,b}'), ('bob@example.com', 'BOB@EXAMPLE.COM', NULL), ('Cé@x', NULL, NULL);
INSERT INTO people VALUES ('ann@EXAMPLE.com');
INSERT INTO people VALUES ('root');
INSERT INTO people VALUES ('CÉ@X', 'again') ON CONFLICT (email) DO UPDATE SET name = excluded.name;
SELECT *, email = 'ANN@example.com', email = name, email = name::citext, email LIKE 'a%', email !~ 'EXAMPLE', 'a' = ANY (aliases),
  strpos(email, 'EX'), length(email), email || '!', email IN ('BOB@example.com', 'x') FROM people ORDER BY email;
SELECT count(DISTINCT v), min(v) FROM unnest('{b,B,a}'::citext[]) v;
\d people
SELECT data_type, udt_schema, udt_name, character_octet_length FROM information_schema.columns WHERE table_name = 'people' ORDER BY ordinal_position;
SELECT a, b, similarity(a, b), a % b, a <-> b
FROM (VALUES ('word', 'two words'), ('Postgres', 'postgras'), ('', ''), ('a-b c', 'C B A'), ('naïve', 'NAÏF')) v (a, b);
SET pg_trgm.similarity_threshold = 0.9;
SELECT 'Postgres' % 'postgras'::text;
SET search_path = '';
\d public.people
SELECT email FROM public.people WHERE email OPERATOR(public.=) 'BOB@example.com';
