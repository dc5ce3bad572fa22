-- Composite types and functions, in an order that a dump has to work out.
CREATE SCHEMA audit;
CREATE TABLE stock (id int PRIMARY KEY, name text);
CREATE TYPE audit.level AS ENUM ('low', 'high');
CREATE TYPE "Spot" AS (shelf varchar(3) COLLATE "C", "how high" audit.level, sizes numeric(4, 1)[]);
CREATE TYPE audit.route AS (stops "Spot"[], first "Spot");
COMMENT ON TYPE "Spot" IS 'A place';
COMMENT ON COLUMN "Spot".shelf IS 'Its label';
CREATE FUNCTION audit.scaled(n int, factor numeric DEFAULT 1.5) RETURNS numeric IMMUTABLE STRICT PARALLEL SAFE RETURN n * factor;
CREATE FUNCTION shelf_of(spot "Spot") RETURNS text LANGUAGE sql IMMUTABLE COST 2 AS $$ SELECT spot.shelf || '$function$' $$;
CREATE FUNCTION short(text) RETURNS boolean RETURN length($1) < 9;
CREATE DOMAIN word AS text CHECK (short(VALUE));
ALTER TABLE stock
  ADD spot "Spot" DEFAULT ROW('a', 'low', '{1}')::"Spot" CHECK ((spot).shelf <> 'z' AND spot IS NOT NULL),
  ADD route audit.route DEFAULT '(,"(b,high,)")',
  ADD label word,
  ADD weight numeric DEFAULT audit.scaled(factor => 2, n => 3) CHECK (weight < audit.scaled(100)),
  ADD double numeric GENERATED ALWAYS AS (audit.scaled(id, 2)) STORED;
CREATE INDEX ON stock (shelf_of(spot), spot, ((route).first)) WHERE audit.scaled(id) > 0;
INSERT INTO stock (id, name, label) VALUES (1, 'nut', 'ok');
INSERT INTO stock (id, spot, route.stops) VALUES (2, '("""\\",high,"{1,2}")', '{"(c,low,)",NULL}');
CREATE FUNCTION above(low int) RETURNS SETOF stock LANGUAGE sql STABLE ROWS 5 AS 'SELECT * FROM public.stock WHERE id > low';
CREATE FUNCTION name_of(stock) RETURNS text LANGUAGE sql AS 'SELECT $1.name';
CREATE FUNCTION counts(VARIADIC ids int[]) RETURNS TABLE (id int, name text, n bigint) STABLE
  BEGIN ATOMIC SELECT id, name, count(*) FROM stock WHERE id = ANY (ids) GROUP BY id; END;
CREATE FUNCTION split(INOUT n int, OUT rest int) LANGUAGE sql AS 'SELECT n / 2, n % 2';
CREATE FUNCTION add_stock(int, word DEFAULT 'new') RETURNS void LANGUAGE sql AS 'INSERT INTO public.stock (id, label) VALUES ($1, $2)';
CREATE FUNCTION head(anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT $1[1]';
CREATE VIEW summary AS SELECT c.*, (split(c.id)).rest, head((route).stops), shelf_of(ROW('q', 'low', NULL)) FROM counts(1, 2) c JOIN stock USING (id);
CREATE FUNCTION summarized() RETURNS bigint RETURN (SELECT count(*) FROM summary);
CREATE VIEW total AS SELECT summarized();
COMMENT ON FUNCTION split IS 'Halves';
REVOKE ALL ON FUNCTION add_stock FROM PUBLIC;
GRANT EXECUTE ON FUNCTION add_stock, above TO pg_read_all_data;
SELECT add_stock(3);
