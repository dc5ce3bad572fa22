-- The range types, with every pair of some ranges under every operator.
SELECT v::int4range, v::numrange FROM unnest(ARRAY['[1,5]', '(1,5)', ' [1,1) ', '(1,2)', '[,5]', '(1,]', '(,)', 'EMPTY', '["1", 2]', '[1,1]']) v;
SELECT '[2,1]'::int4range;
SELECT '[1,2'::int4range;
SELECT '[1,2,3]'::int4range;
SELECT '[1,2147483647]'::int4range;
SELECT int4range(1, 2, '[x');
SELECT int8range(1, NULL, '(]'), daterange('2020-01-31', '2020-02-29', '(]'), daterange('-infinity', 'infinity', '[]'),
  tsrange('2020-01-01', '2020-01-02 10:00'), '[2020-01-01 10:00+02,infinity)'::tstzrange, ARRAY[numrange(1.0, 2.50)], to_json(int4range(1, 3));
CREATE TABLE spans (r numrange PRIMARY KEY);
INSERT INTO spans VALUES ('empty'), ('(,)'), ('(,2]'), ('[1,2)'), ('[1,2]'), ('(1,3)'), ('[2,2]'), ('(2,)'), ('[5,6)');
INSERT INTO spans VALUES ('[1.0,2.00)');
SELECT r, lower(r), upper(r), lower_inc(r), upper_inc(r), lower_inf(r), upper_inf(r), isempty(r), r @> 2.0, 1.0 <@ r FROM spans ORDER BY r;
SELECT a.r, b.r, concat(a.r @> b.r, a.r <@ b.r, a.r && b.r, a.r << b.r, a.r >> b.r, a.r &< b.r, a.r &> b.r, a.r -|- b.r, a.r < b.r),
  a.r * b.r, range_merge(a.r, b.r), CASE WHEN a.r && b.r OR a.r -|- b.r THEN a.r + b.r END,
  CASE WHEN a.r &< b.r OR a.r &> b.r OR NOT a.r && b.r THEN a.r - b.r END
FROM spans a, spans b ORDER BY 1, 2;
SELECT numrange(1, 2) + numrange(3, 4);
SELECT numrange(1, 9) - numrange(3, 4);
SELECT int4range(1, 2, '[]') -|- '[3,4)', daterange('2020-01-01', NULL) @> date '2021-01-01';
SELECT rngtypid::regtype, rngsubtype::regtype, typtype, typarray FROM pg_range JOIN pg_type ON oid = rngtypid ORDER BY oid;
