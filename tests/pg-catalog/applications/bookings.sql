-- A booking and billing service, in the style of schemas that are written by hand.
CREATE EXTENSION btree_gist;
CREATE EXTENSION pgcrypto;
CREATE DOMAIN amount AS numeric(12, 2) CHECK (VALUE >= 0);
CREATE DOMAIN currency AS text DEFAULT 'EUR' CONSTRAINT three_letters CHECK (VALUE ~ '^[A-Z]{3}$');
CREATE SEQUENCE invoice_numbers AS int START 100 CACHE 1;

CREATE TABLE rooms (
  id serial PRIMARY KEY, name text NOT NULL, lock macaddr, guests int4range NOT NULL DEFAULT '[1,3)',
  opens time(0) DEFAULT '08:00', weekdays bit varying(7), rate amount NOT NULL,
  photos jsonb[] DEFAULT '{}', seats int[][], secret bytea DEFAULT gen_random_bytes(8),
  CONSTRAINT name_is_unique UNIQUE (name) DEFERRABLE
);
CREATE TABLE bookings (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(), room int NOT NULL REFERENCES rooms ON DELETE RESTRICT,
  during tstzrange NOT NULL CHECK (lower_inc(during) AND NOT upper_inf(during)),
  cancelled bool NOT NULL DEFAULT false, code text COLLATE "C" DEFAULT upper(substr(md5(random()::text), 1, 6)),
  length interval GENERATED ALWAYS AS (upper(during) - lower(during)) STORED,
  EXCLUDE USING gist (room WITH =, during WITH &&) WHERE (NOT cancelled)
);
CREATE TABLE rates (
  room int REFERENCES rooms, since date NOT NULL DEFAULT CURRENT_DATE, until date, price amount,
  CHECK (until > since), CONSTRAINT one_rate EXCLUDE USING gist (room WITH =, daterange(since, until, '[]') WITH &&)
);
CREATE INDEX ON bookings USING gist (during);
CREATE TABLE invoices (
  number text PRIMARY KEY DEFAULT 'INV-' || to_char(now(), 'YYYY') || lpad(nextval('invoice_numbers')::text, 6, '0'),
  booking uuid REFERENCES bookings MATCH FULL, net amount NOT NULL, tax_rate numeric(4, 3) DEFAULT 0.19, currency currency,
  gross numeric GENERATED ALWAYS AS (round(net * (1 + tax_rate), 2)) STORED,
  issued date NOT NULL DEFAULT now(), due date DEFAULT CURRENT_DATE + 30, paid_at timestamp,
  reference text, UNIQUE NULLS NOT DISTINCT (booking, reference),
  CHECK ((issued, number) <= (due, number))
);
ALTER SEQUENCE invoice_numbers OWNED BY invoices.number;
ALTER TABLE invoices ADD CONSTRAINT paid_later CHECK (paid_at::date >= issued) NOT VALID;
CREATE INDEX ON invoices (date_trunc('month', paid_at), coalesce(reference, ''));

CREATE VIEW occupancy AS
  SELECT r.name, day::date, count(b.id) AS bookings
  FROM rooms r CROSS JOIN generate_series(timestamptz '2024-03-01Z', '2024-03-03Z', '1 day') day
    LEFT JOIN bookings b ON b.room = r.id AND b.during && tstzrange(day, day + '1 day')
  GROUP BY 1, 2;
CREATE MATERIALIZED VIEW revenue AS
  SELECT currency, to_char(issued, 'YYYY-MM') AS month, sum(gross)::amount AS gross,
    percentile_cont(0.5) WITHIN GROUP (ORDER BY net) AS median
  FROM invoices GROUP BY ROLLUP (1, 2) WITH NO DATA;
CREATE MATERIALIZED VIEW best_month AS SELECT * FROM revenue ORDER BY gross DESC, month, currency LIMIT 1 WITH NO DATA;
CREATE VIEW unpaid AS
  SELECT number, CASE WHEN due < '2024-06-01' THEN 'late' ELSE 'open' END AS status, string_agg(name, ', ' ORDER BY name) AS rooms
  FROM invoices JOIN bookings ON bookings.id = booking JOIN (SELECT id AS room, name FROM rooms) named USING (room)
  WHERE paid_at IS NULL AND number NOT IN (SELECT reference FROM invoices WHERE reference IS NOT NULL) GROUP BY number;

INSERT INTO rooms (name, lock, weekdays, rate, photos, seats) VALUES
  ('Attic', '08:00:2b:01:02:03', '11111', 80, ARRAY['{"url": "a.jpg"}'::jsonb], '{{1,2},{3,4}}'), ('Cellar', NULL, NULL, 12.5, NULL, NULL);
INSERT INTO bookings (room, during) SELECT 1 + n % 2, tstzrange(at, at + '5 hours')
  FROM generate_series(0, 5) n, LATERAL (SELECT timestamptz '2024-03-01Z' + n * interval '8 hours' AS at) starts;
INSERT INTO rates VALUES (1, '2024-01-01', '2024-05-31', 70), (1, '2024-06-01', NULL, 80);
INSERT INTO invoices (booking, net, issued) SELECT id, 10 * room, '2024-03-05' FROM bookings;
REFRESH MATERIALIZED VIEW revenue;
REFRESH MATERIALIZED VIEW best_month;
