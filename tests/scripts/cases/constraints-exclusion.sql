-- Exclusion constraints, and GiST indexes of ranges.
\set VERBOSITY default
\set ECHO queries
SET client_min_messages = warning;
CREATE EXTENSION btree_gist;
CREATE TABLE bookings (
  id int PRIMARY KEY, room varchar(9), during tsrange, cancelled bool DEFAULT false,
  EXCLUDE USING gist (room WITH =, during WITH &&) WHERE (NOT cancelled)
);
INSERT INTO bookings VALUES (1, 'a', '[2024-01-01 10:00,2024-01-01 11:00)'), (2, 'a', '[2024-01-01 11:00,2024-02-01)'),
  (3, 'b', '(,)'), (4, NULL, '(,)'), (5, NULL, '(,)'), (6, 'b', 'empty'), (7, 'b', NULL);
INSERT INTO bookings VALUES (8, 'a', '[2024-01-20 10:00:00.1,2024-01-20 10:00:00.2]');
INSERT INTO bookings VALUES (8, 'b', '[1800-01-01,1800-01-02]');
INSERT INTO bookings VALUES (8, 'c', '[2024-01-01,)'), (9, 'c', '[9999-01-01,infinity]');
INSERT INTO bookings VALUES (8, 'b', '(,)', true);
UPDATE bookings SET cancelled = false WHERE id = 8;
UPDATE bookings SET during = '[2024-01-01 09:00,2024-01-01 10:30)', id = 11 WHERE id = 1;
INSERT INTO bookings VALUES (3, 'b', '(,)'), (12, 'b', '(,)'), (13, 'd', '(,)'), (14, 'd', '(,)') ON CONFLICT DO NOTHING RETURNING id;
INSERT INTO bookings VALUES (12, 'b', '(,)') ON CONFLICT (id) DO NOTHING;
INSERT INTO bookings VALUES (12, 'b', '(,)') ON CONFLICT ON CONSTRAINT bookings_room_during_excl DO NOTHING;
INSERT INTO bookings VALUES (12, 'b', '(,)') ON CONFLICT ON CONSTRAINT bookings_room_during_excl DO UPDATE SET id = 1;
DELETE FROM bookings WHERE id = 3;
UPDATE bookings SET cancelled = false WHERE id = 8;
\d bookings
SELECT contype, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'bookings'::regclass ORDER BY conname;
CREATE TABLE alike (LIKE bookings INCLUDING ALL);
\set VERBOSITY sqlstate
INSERT INTO alike SELECT id, 'x', during FROM bookings;
ALTER TABLE bookings ADD EXCLUDE USING gist (during WITH &&);
DROP INDEX bookings_room_during_excl;
ALTER TABLE bookings RENAME CONSTRAINT bookings_room_during_excl TO no_overlap;
ALTER TABLE bookings DROP CONSTRAINT no_overlap;
INSERT INTO bookings VALUES (12, 'b', '(,)');

CREATE TABLE spans (id int PRIMARY KEY, whole int8range, exact numrange);
INSERT INTO spans SELECT n, int8range(low, low + width), numrange(low / 100.0, (low + width) / 100.0, '(]')
  FROM generate_series(1, 400) n, LATERAL (SELECT (n * 7919 % 401 - 200) * (7 ^ (n % 15))::bigint, (5 ^ (n % 19))::bigint - 1) one (low, width);
INSERT INTO spans VALUES (401, '(,5)', '[0,NaN]'), (402, '[5,)', '[-Infinity,0]');
CREATE INDEX ON spans USING gist (whole);
CREATE INDEX ON spans USING gist (exact);
SELECT sum((SELECT sum(id) FROM spans WHERE whole && probe.whole)), sum((SELECT sum(id) FROM spans WHERE exact && probe.exact)),
  sum((SELECT sum(id) FROM spans WHERE whole @> probe.whole)), sum((SELECT sum(id) FROM spans WHERE upper(probe.exact) <@ exact)),
  sum((SELECT sum(id) FROM spans WHERE whole = probe.whole))
FROM spans probe WHERE id % 5 < 3;
