-- Classified advertisements: prices, places, free-form facts and full-text search.
CREATE EXTENSION hstore;

CREATE DOMAIN phone AS varchar(12) CHECK (VALUE LIKE '+%');

CREATE TABLE district (
  name text PRIMARY KEY, outline polygon NOT NULL, bounds box, tiles box[], reach circle,
  main_road path, bridge lseg, border line, EXCLUDE USING gist (reach WITH &&)
);
CREATE TABLE listing (
  id serial PRIMARY KEY, title varchar(80) NOT NULL, body text,
  price money NOT NULL DEFAULT '0' CHECK (price >= 0::money),
  place point DEFAULT point(0, 0), facts hstore NOT NULL DEFAULT '', feed xml DEFAULT '<none/>',
  language regconfig NOT NULL DEFAULT 'english', free datemultirange DEFAULT '{}', sender macaddr8,
  phones phone[] DEFAULT '{+1}',
  words tsvector GENERATED ALWAYS AS (
    setweight(to_tsvector('english', title), 'A') || to_tsvector('english', coalesce(body, ''))
  ) STORED
);
CREATE TABLE alert (wanted tsquery PRIMARY KEY);
CREATE INDEX ON district USING gist (outline);
CREATE INDEX ON listing USING gin (words);
CREATE INDEX ON listing USING gin (to_tsvector(language, body));
CREATE INDEX ON listing USING gist (place);
CREATE INDEX ON listing USING gin (facts);
CREATE INDEX ON listing USING gist (free);
CREATE INDEX ON listing ((facts -> 'colour'), (place[0]), price DESC);

CREATE VIEW hit AS
  SELECT id, name, facts -> 'colour' AS colour, akeys(facts), price * 1.2 AS gross, ts_rank(words, wanted),
    place <-> '(1,0)' < 1 AS near, wanted <-> 'x' AS longer, slice(facts, '{colour}'), phones
  FROM listing JOIN alert ON words @@ wanted JOIN district ON outline @> place
  WHERE words @@ to_tsquery('english', 'bikes | sofas') AND facts ? 'colour';

INSERT INTO district VALUES
  ('Docks', '(0,0),(4,0),(0,4)', '(0,0),(4,4)', '{(0,0),(1,1);(1,1),(2,2)}', '<(1,1),2>', '[(0,0),(1,2)]', '(0,0),(0,1)', '{1,-1,0}');
INSERT INTO listing (title, body, price, place, facts, feed, free, sender) VALUES
  ('Racing bikes', E'Barely used.\nSee example.com/bikes', 1200.5, '(1,0.1)', 'colour=>red, "size \"cm\""=>NULL',
    '<?xml version="1.0"?><ad id="1"/>', '{[2024-01-01,2024-02-01),[2024-03-01,)}', '08:00:2b:01:02:03');
INSERT INTO listing (title) VALUES ('Ann''s sofa');
INSERT INTO alert VALUES (phraseto_tsquery('english', 'racing bike')), ('sofa:*A & !leather');
