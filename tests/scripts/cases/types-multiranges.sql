-- Multiranges, and what the catalogs say of each of the less common types
\set ECHO queries
SELECT '{}'::int4multirange, ' { [5,7], empty, [1,3), [3,4), (,-5) } '::int8multirange, '{[1.5,2),(2,3]}'::nummultirange, '{["2024-01-01 10:00",)}'::tsmultirange;
SELECT '{[1,2),}'::int4multirange;
SELECT '[1,2)'::int4multirange;
SELECT int4multirange(), int4multirange(int4range(1, 2), int4range(2, 5), 'empty'), multirange(numrange(1, 2)), daterange('2024-01-01', NULL)::datemultirange;
SELECT int4multirange(int4range(1, 2), NULL);
CREATE TABLE spans (id serial, m int4multirange UNIQUE);
INSERT INTO spans (m) VALUES ('{}'), ('{[1,3),[5,8)}'), ('{[1,3)}'), ('{(,2),[8,9)}'), ('{[8,)}');
SELECT m, lower(m), upper(m), isempty(m), lower_inc(m), upper_inf(m), range_merge(m), m @> 5, 1 <@ m, m @> int4range(5, 7), int4range(3, 5) && m, int4range(0, 1) -|- m FROM spans ORDER BY m;
SELECT x.m + y.m, x.m * y.m, x.m - y.m, x.m @> y.m, x.m && y.m, x.m << y.m, x.m &> y.m, x.m -|- y.m FROM spans x, spans y ORDER BY x.id, y.id;
SELECT range_agg(r), range_intersect_agg(r), range_agg(m), range_intersect_agg(m) FROM spans, unnest(m) r WHERE id IN (2, 3);
CREATE TABLE shifts (m int4multirange, r int4range, EXCLUDE USING gist (m WITH &&));
CREATE INDEX ON shifts USING gist (r);
INSERT INTO shifts SELECT int4multirange(int4range(n, n + 1), int4range(n + 100, n + 101)), int4range(n, n + 2) FROM generate_series(1, 100) n;
INSERT INTO shifts VALUES ('{[-5,0),[150,151)}');
SELECT (SELECT count(*) FROM shifts WHERE m @> 150), (SELECT count(*) FROM shifts WHERE m && int4range(99, 103)), (SELECT count(*) FROM shifts WHERE r && '{[1,2),[50,51)}'::int4multirange);
CREATE TABLE everything (a money, b macaddr, c macaddr8, d point, e line, f lseg, g box, h path, i polygon, j circle, k tsvector, l tsquery, m regconfig, n xml,
  o int4multirange, p int8multirange, q nummultirange, r tsmultirange, s tstzmultirange, t datemultirange, u box[]);
SELECT t.oid, format_type(t.oid, NULL), typlen, typbyval, typtype, typcategory, typdelim, typelem, typarray, typalign, typstorage, data_type, udt_name, numeric_precision
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid JOIN information_schema.columns ON table_name = 'everything' AND column_name = attname
WHERE attrelid = 'everything'::regclass ORDER BY attnum;
SELECT rngtypid::regtype, rngmultitypid::regtype FROM pg_range ORDER BY rngtypid;
SELECT count(*) FILTER (WHERE m @> n), count(*) FILTER (WHERE m @> int4range(n, n + 2)), count(*) FILTER (WHERE int4range(n, n + 2) && m)
FROM (SELECT range_agg(int4range(5 * n, 5 * n + 2)) FROM generate_series(1, 2000) n) t (m), generate_series(0, 10010) n;
