-- Domains hold the values of columns and casts to their rule, and can be changed under stored rows.
\set VERBOSITY default
\set ECHO queries
CREATE DOMAIN email AS varchar(12) CHECK (VALUE ~ '@') CHECK (VALUE <> 'a@b');
CREATE DOMAIN positive AS int NOT NULL DEFAULT 7 CONSTRAINT above_zero CHECK (VALUE > 0);
CREATE DOMAIN small AS positive CHECK (VALUE < 10);
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN good AS mood CHECK (VALUE > 'sad');
CREATE DOMAIN words AS text[] CHECK (cardinality(VALUE) < 3);
COMMENT ON DOMAIN email IS 'An address';
COMMENT ON CONSTRAINT above_zero ON DOMAIN positive IS 'Not zero';
CREATE TABLE people (id positive PRIMARY KEY, address email UNIQUE, rank small DEFAULT 2, mood good, tags words);
INSERT INTO people (address) VALUES ('x@y');
INSERT INTO people VALUES (0);
INSERT INTO people VALUES (NULL);
INSERT INTO people VALUES (1, 'nothing');
INSERT INTO people VALUES (1, 'much@too.long.for.it');
INSERT INTO people VALUES (1, NULL, -1);
INSERT INTO people (id, mood) VALUES (1, 'sad');
INSERT INTO people (id, tags) VALUES (1, '{a,b,c}');
UPDATE people SET rank = 10;
COPY people (address, id) FROM STDIN;
c@d	3
\.
SELECT *, id - 10 FROM people ORDER BY id \gdesc
SELECT *, id - 10 FROM people ORDER BY id;
SELECT 5::positive, '9'::small + 9, NULL::email, 'cut@off.after.twelve'::email, 'email'::regtype, to_regtype('small')::oid = 'small'::regtype;
SELECT NULL::positive;
SELECT (id + 5)::small FROM people;
\d people
\dD+ (email|good|positive|words)
SELECT column_name, data_type, udt_name, domain_name, is_nullable, character_maximum_length, column_default FROM information_schema.columns WHERE table_name = 'people' AND column_name <> 'rank' ORDER BY ordinal_position;
SELECT domain_name, data_type, domain_default FROM information_schema.domains WHERE domain_schema = 'public' AND domain_name < 'small' ORDER BY 1;

ALTER DOMAIN positive ADD CHECK (VALUE > 2);
ALTER DOMAIN positive ADD CONSTRAINT above_zero CHECK (VALUE > 1);
ALTER DOMAIN positive ADD CHECK (VALUE > 1);
ALTER DOMAIN good SET NOT NULL;
ALTER DOMAIN email SET NOT NULL;
ALTER DOMAIN email SET DEFAULT 'no@one';
INSERT INTO people (id) VALUES (1);
INSERT INTO people (id) VALUES (4) RETURNING address;
ALTER DOMAIN positive DROP CONSTRAINT positive_check;
ALTER DOMAIN positive DROP CONSTRAINT positive_check;
ALTER DOMAIN positive DROP CONSTRAINT IF EXISTS positive_check;
ALTER DOMAIN positive RENAME CONSTRAINT above_zero TO nonzero;
ALTER DOMAIN positive RENAME TO counted;
ALTER DOMAIN counted DROP DEFAULT;
ALTER DOMAIN mood DROP DEFAULT;
SELECT 0::counted;
ALTER TABLE people ADD needed counted;
ALTER TABLE people ADD second email, ADD plain int DEFAULT 10;
ALTER TABLE people ALTER plain TYPE small;
ALTER TABLE people ALTER rank TYPE int, ALTER plain TYPE counted;
UPDATE people SET rank = -1 RETURNING second;
CREATE TABLE alike (LIKE people, CHECK (rank::small > 1));
INSERT INTO alike (id, plain) VALUES (-1, 1);
CREATE VIEW ranks AS SELECT (rank + 3)::small AS rank FROM people;
ALTER DOMAIN small RENAME TO tiny;
SELECT DISTINCT * FROM ranks;
SELECT pg_get_viewdef('ranks');

\set VERBOSITY sqlstate
DROP DOMAIN mood;
DROP DOMAIN tiny;
DROP TYPE mood;
DROP TYPE mood CASCADE;
DROP DOMAIN IF EXISTS good, counted CASCADE;
\d people
\d alike
\dv
\dT
CREATE DOMAIN email AS text;
CREATE DOMAIN broken AS int CHECK (other > 0);
CREATE DOMAIN broken AS int UNIQUE;
CREATE DOMAIN broken AS int DEFAULT 'x';
SELECT 'a@c'::email(3);
