-- An issue tracker with several tenants, in the style of schemas that ORMs generate.
CREATE EXTENSION citext;
CREATE EXTENSION pg_trgm;
CREATE EXTENSION btree_gin;
CREATE EXTENSION "uuid-ossp";
CREATE SCHEMA audit;
CREATE TYPE "Role" AS ENUM ('OWNER', 'ADMIN', 'MEMBER');
CREATE TYPE issue_state AS ENUM ('open', 'blocked', 'done');
CREATE DOMAIN email AS citext CHECK (VALUE ~ '^[^@\s]+@[^@\s]+$');
CREATE DOMAIN colour AS char(7) NOT NULL DEFAULT '#cccccc' CHECK (VALUE SIMILAR TO '#[0-9a-f]{6}');

CREATE TABLE "_migrations" (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz, logs text,
  started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count int NOT NULL DEFAULT 0
);
CREATE TABLE "Team" (
  id text PRIMARY KEY DEFAULT ('team_' || replace(gen_random_uuid()::text, '-', '')),
  slug citext NOT NULL UNIQUE CHECK (slug ~* '^[a-z0-9-]+$' AND slug NOT IN ('admin', 'api')),
  "allowedNetworks" cidr[] NOT NULL DEFAULT ARRAY[]::cidr[],
  features bit(8) NOT NULL DEFAULT B'00000001',
  settings jsonb NOT NULL DEFAULT '{}' CHECK (jsonb_typeof(settings) = 'object'),
  "trialEndsAt" timestamp(3) DEFAULT (now() AT TIME ZONE 'utc') + interval '14 days',
  "createdAt" timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE "User" (
  id uuid PRIMARY KEY DEFAULT uuid_generate_v4(),
  email email NOT NULL,
  first_name varchar(100) DEFAULT NULL, last_name varchar(100) DEFAULT ''::varchar,
  full_name text GENERATED ALWAYS AS (btrim(coalesce(first_name, '') || ' ' || coalesce(last_name, ''))) STORED,
  roles "Role"[] NOT NULL DEFAULT ARRAY['MEMBER']::"Role"[],
  last_address inet, digest_at timetz DEFAULT '09:00+00',
  token text DEFAULT md5(random()::text || clock_timestamp()::text),
  "deletedAt" timestamptz(6),
  CHECK ("deletedAt" IS NULL OR token IS NULL)
);
CREATE UNIQUE INDEX "User_email_key" ON "User" (email) WHERE "deletedAt" IS NULL;
CREATE INDEX ON "User" USING gin (full_name gin_trgm_ops);
CREATE INDEX ON "User" (lower(last_name) text_pattern_ops, "deletedAt" DESC NULLS LAST);
CREATE TABLE "_TeamToUser" (
  "A" text NOT NULL REFERENCES "Team" ON UPDATE CASCADE ON DELETE CASCADE,
  "B" uuid NOT NULL REFERENCES "User" ON UPDATE CASCADE ON DELETE CASCADE,
  PRIMARY KEY ("A", "B")
);
CREATE TABLE issues (
  id bigint GENERATED ALWAYS AS IDENTITY (START 1000) PRIMARY KEY,
  team text NOT NULL REFERENCES "Team", number int NOT NULL,
  parent bigint REFERENCES issues ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED,
  title varchar(255) NOT NULL CHECK (char_length(trim(title)) BETWEEN 1 AND 255),
  state issue_state NOT NULL DEFAULT 'open',
  kind varchar(20) NOT NULL DEFAULT 'task' CHECK (kind IN ('task', 'bug')),
  priority smallint CHECK (priority = ANY (ARRAY[1, 2, 3])),
  position double precision DEFAULT extract(epoch FROM now()),
  colour colour, labels text[] NOT NULL DEFAULT '{}', fields jsonb, planned daterange,
  assignee uuid REFERENCES "User", reviewer uuid, closed_at timestamptz, estimate interval hour to minute,
  UNIQUE (team, number),
  CHECK ((state = 'done') = (closed_at IS NOT NULL)),
  CHECK (assignee IS DISTINCT FROM reviewer OR assignee IS NULL),
  CHECK (num_nonnulls(parent, planned) <= 2 AND isempty(planned) IS NOT TRUE),
  CHECK (CASE kind WHEN 'bug' THEN priority IS NOT NULL ELSE true END)
) WITH (fillfactor = 90);
CREATE INDEX ON issues USING gin (team, labels);
CREATE INDEX ON issues USING gin (fields jsonb_path_ops);
CREATE INDEX ON issues (((fields ->> 'points')::int)) WHERE fields ? 'points' AND state <> 'done';
CREATE INDEX ON issues (team, position) INCLUDE (title) WHERE state IN ('open', 'blocked');
CREATE UNLOGGED TABLE sessions (sid varchar COLLATE "default" PRIMARY KEY NOT DEFERRABLE, sess json NOT NULL, expire timestamp(6) NOT NULL);
CREATE INDEX ON sessions USING hash (sid);
CREATE TABLE audit.events (
  id bigserial PRIMARY KEY, at timestamptz NOT NULL DEFAULT clock_timestamp(), actor name DEFAULT CURRENT_USER,
  application text DEFAULT current_setting('application_name'), client inet DEFAULT inet_client_addr(),
  subject regclass, changes jsonb
);
CREATE INDEX ON audit.events USING brin (at);
ALTER TABLE audit.events ALTER changes SET STORAGE EXTERNAL, ALTER at SET STATISTICS 500, REPLICA IDENTITY FULL;

CREATE VIEW open_issues AS SELECT id, team, title, state FROM issues WHERE state <> 'done' WITH CHECK OPTION;
CREATE VIEW boards AS
  SELECT t.slug, count(i.id) FILTER (WHERE i.state = 'open') AS open, array_agg(DISTINCT label) AS labels,
    coalesce(jsonb_agg(jsonb_build_object('id', i.id, 'title', i.title) ORDER BY i.id, label), '[]') AS issues
  FROM "Team" t LEFT JOIN issues i ON i.team = t.id LEFT JOIN LATERAL unnest(i.labels) label ON true
  WHERE t.slug <> 'DEMO' GROUP BY t.id;
CREATE VIEW issue_paths AS
  WITH RECURSIVE up AS (
    SELECT id, ARRAY[id] AS path FROM issues WHERE parent IS NULL
    UNION ALL SELECT i.id, up.path || i.id FROM issues i JOIN up ON i.parent = up.id
  ) SELECT id, path, cardinality(path) - 1 AS depth FROM up;
CREATE VIEW latest AS
  SELECT DISTINCT ON (team) team, title, count(*) OVER (PARTITION BY team ORDER BY id ROWS UNBOUNDED PRECEDING) AS seen,
    EXISTS (SELECT FROM "Team" WHERE id = team AND slug = 'ACME' AND slug LIKE 'a%') AS is_acme
  FROM issues ORDER BY team, id DESC;
CREATE MATERIALIZED VIEW workload AS
  SELECT u.email, count(i.*) AS issues FROM "User" u LEFT JOIN issues i ON i.assignee = u.id GROUP BY u.id;
CREATE UNIQUE INDEX ON workload (email);
COMMENT ON MATERIALIZED VIEW workload IS 'Refreshed nightly';
COMMENT ON DOMAIN email IS 'Compared without case';

INSERT INTO "Team" (id, slug, "allowedNetworks") VALUES ('t1', 'Acme', '{10.0.0.0/8,2001:db8::/32}'), ('t2', 'demo', '{}');
INSERT INTO "User" (email, first_name, last_address) VALUES ('Ann@example.com', 'Ann', '10.1.2.3'), ('bob@example.com', NULL, '::1');
INSERT INTO "_TeamToUser" SELECT 't1', id FROM "User";
INSERT INTO issues (team, number, parent, title, labels, fields, planned, assignee, estimate)
  SELECT 't1', n, nullif(998 + n, 999), 'Issue ' || n, ARRAY['l' || n % 2], jsonb_build_object('points', n),
    daterange('2024-01-01', date '2024-01-01' + n), (SELECT id FROM "User" WHERE email = 'ann@example.com'), '1:30'
  FROM generate_series(1, 4) n;
INSERT INTO audit.events (subject, changes) VALUES ('issues', '{"title": ["a", "b"]}');
REFRESH MATERIALIZED VIEW workload;
