-- Materialized views keep their rows until they are refreshed.
\set VERBOSITY default
\set ECHO queries
CREATE TABLE sales (id int PRIMARY KEY, region text, amount numeric(8, 2));
INSERT INTO sales VALUES (1, 'north', 10), (2, 'north', 5), (3, 'south', 1);
CREATE MATERIALIZED VIEW totals (place) AS SELECT region, sum(amount) AS total FROM sales GROUP BY region;
CREATE MATERIALIZED VIEW best WITH (fillfactor = 90) AS SELECT max(total) FROM totals WITH NO DATA;
CREATE MATERIALIZED VIEW IF NOT EXISTS best AS SELECT 1;
CREATE VIEW shown AS SELECT * FROM best;
SELECT * FROM shown;
INSERT INTO sales VALUES (4, 'west', 99);
SELECT * FROM totals ORDER BY 1;
REFRESH MATERIALIZED VIEW CONCURRENTLY totals;
REFRESH MATERIALIZED VIEW CONCURRENTLY best;
REFRESH MATERIALIZED VIEW sales;
CREATE UNIQUE INDEX ON totals (place);
ALTER TABLE sales RENAME amount TO price;
REFRESH MATERIALIZED VIEW CONCURRENTLY totals;
REFRESH MATERIALIZED VIEW best;
SELECT * FROM totals, shown WHERE place > 'o' ORDER BY 1;
BEGIN;
DELETE FROM sales;
REFRESH MATERIALIZED VIEW totals;
SELECT count(*) FROM totals;
ROLLBACK;
SELECT count(*) FROM totals;
COMMENT ON MATERIALIZED VIEW totals IS 'By region';
COMMENT ON COLUMN totals.total IS 'Gross';
ALTER MATERIALIZED VIEW totals RENAME COLUMN total TO gross;
ALTER MATERIALIZED VIEW best RENAME TO highest;
ANALYZE totals;
\dm
\d totals
SELECT matviewname, hasindexes, ispopulated FROM pg_matviews ORDER BY 1;
SELECT definition FROM pg_matviews WHERE matviewname = 'highest';
SELECT table_name FROM information_schema.tables WHERE table_schema = 'public' UNION ALL SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1;
INSERT INTO totals VALUES ('x', 1);
DELETE FROM totals;
SELECT * FROM totals FOR UPDATE;
TRUNCATE totals;
COPY totals TO STDOUT;
ALTER TABLE totals ADD extra int;
ALTER TABLE sales ALTER price TYPE int;
ALTER TABLE sales DROP price;
DROP TABLE totals;
DROP MATERIALIZED VIEW sales;
DROP MATERIALIZED VIEW totals;
\set VERBOSITY sqlstate
DELETE FROM shown;
CREATE TABLE child (place text REFERENCES totals (place));

-- A refresh has its owner's rights.
CREATE ROLE refresher;
GRANT CREATE ON SCHEMA public TO refresher;
ALTER MATERIALIZED VIEW totals OWNER TO refresher;
REFRESH MATERIALIZED VIEW totals;
GRANT SELECT ON sales TO refresher;
SET ROLE refresher;
REFRESH MATERIALIZED VIEW totals WITH NO DATA;
TABLE totals;
REFRESH MATERIALIZED VIEW highest;
RESET ROLE;
DROP TABLE sales CASCADE;
DROP MATERIALIZED VIEW IF EXISTS totals;
SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace;
DROP OWNED BY refresher;
DROP ROLE refresher;
