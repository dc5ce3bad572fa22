-- Stored expressions print as in PostgreSQL, with every parenthesis and with the fewest.
CREATE TABLE t (
  a int, b bigint, n numeric, f float8, s text, v varchar(9), c char(2), p boolean, q boolean, l int[], j jsonb, d date, z timestamptz,
  CONSTRAINT c10 CHECK (a + b * 2 > (a + 1) * 2 - (a - 1)),
  CONSTRAINT c11 CHECK (a / (a * 2) = a % 3 - -1 AND -a < 5000000000),
  CONSTRAINT c12 CHECK (n > 1.50 AND f < 2 AND b <> '7'),
  CONSTRAINT c13 CHECK (p OR q AND NOT p),
  CONSTRAINT c14 CHECK ((p OR q) AND NOT (p AND q)),
  CONSTRAINT c15 CHECK ((a > 1) = p AND (p OR q) IS NULL),
  CONSTRAINT c16 CHECK (s || v || 'x' <> '' AND c = 'x' AND v = 'y'),
  CONSTRAINT c17 CHECK (s ~ '^\d+$' AND s NOT LIKE 'a%' AND v ILIKE '_''b'),
  CONSTRAINT c18 CHECK (a IN (1, 2) AND s NOT IN ('a', 'b') AND a = ANY (l)),
  CONSTRAINT c19 CHECK (a IS DISTINCT FROM 1 AND a + 1 IS NOT NULL),
  CONSTRAINT c20 CHECK (coalesce(a, 0) < greatest(b, 1) AND nullif(s, '') IS NULL),
  CONSTRAINT c21 CHECK (CASE WHEN a > 0 THEN p WHEN a < 0 THEN q ELSE false END),
  CONSTRAINT c22 CHECK (l[1] > 0 AND l[1:2] <> ARRAY[1, a] AND cardinality(l) > 0),
  CONSTRAINT c23 CHECK (j ? 'k' AND (j ->> 'n')::int > 0 AND j @> '{}'),
  CONSTRAINT c24 CHECK (a::text <> s::varchar(3) AND (a + 1)::numeric(5, 1) > 0 AND s <> 'x'::char(4)),
  CONSTRAINT c25 CHECK (d > '2020-01-01' AND z < '2030-01-01 00:00+00' AND d + interval '1 day' > d),
  CONSTRAINT c26 CHECK (char_length(upper(v)) > 0 AND left(s, 1) <> 'x' AND abs(n) < 1e3),
  d1 text DEFAULT CURRENT_USER, d2 timestamp DEFAULT LOCALTIMESTAMP(2), d3 bigint DEFAULT -5, d4 numeric(4, 1) DEFAULT '1.25',
  d5 int DEFAULT '0', d6 real DEFAULT 1.5, d7 varchar(3) DEFAULT NULL, d8 int[] DEFAULT '{}', d9 text DEFAULT 'a' || 1, d10 smallint DEFAULT 0,
  d11 bigint DEFAULT '0', d12 varchar(3) DEFAULT 'a'::text, d13 timestamptz DEFAULT now() + '1 hour', d14 int DEFAULT NULL, d15 json DEFAULT '[]'
);
SELECT pg_get_constraintdef(oid), pg_get_constraintdef(oid, true) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY conname \g (fieldsep='\n')
SELECT column_name, column_default FROM information_schema.columns WHERE table_name = 't' AND column_name ~ '\d' ORDER BY ordinal_position;
-- Calls that are written with keywords print with them.
CREATE TABLE keywords (
  s text, v varchar(9), d date, z timestamptz,
  d1 timestamp DEFAULT (now() AT TIME ZONE 'utc'), d2 timestamp DEFAULT timezone('utc', now()), d3 bigint DEFAULT extract(epoch FROM now()) * 1000,
  CONSTRAINT c1 CHECK (trim(v) <> '' AND trim(LEADING '0' FROM s) = trim(TRAILING FROM s || 'x') AND btrim(s) = s),
  CONSTRAINT c2 CHECK (extract(year FROM d) > 2000 AND extract(isodow FROM d + 1) < 6),
  CONSTRAINT c3 CHECK (((z + '1 hour') AT TIME ZONE (s || 'C'))::date = d AND z AT TIME ZONE 'UTC' > d),
  CONSTRAINT c4 CHECK (substring(s FROM 2 FOR 3) = substring(v FROM 2) AND substring(s FROM '^a') = substring(s, 1, 1))
);
CREATE INDEX keywords_day ON keywords ((z AT TIME ZONE 'UTC'), extract(year FROM d));
SELECT pg_get_constraintdef(oid), pg_get_constraintdef(oid, true) FROM pg_constraint WHERE conrelid = 'keywords'::regclass ORDER BY conname \g (fieldsep='\n')
SELECT column_name, column_default FROM information_schema.columns WHERE table_name = 'keywords' AND column_name ~ '\d' ORDER BY ordinal_position;
SELECT pg_get_indexdef('keywords_day'::regclass);
CREATE TABLE tested (a bool, n int, CHECK (a IS TRUE), CHECK (n > 0 IS NOT FALSE AND (a OR NULL) IS NOT UNKNOWN), CHECK (NOT a IS FALSE));
CREATE INDEX ON tested ((a IS NOT TRUE)) WHERE a IS UNKNOWN;
SELECT pg_get_constraintdef(oid), pg_get_constraintdef(oid, true) FROM pg_constraint WHERE conrelid = 'tested'::regclass ORDER BY conname;
SELECT indexdef FROM pg_indexes WHERE tablename = 'tested';
