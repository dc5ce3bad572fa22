-- The geometric types. The last digits of a distance differ between processors.
\set ECHO queries
SET extra_float_digits = -3;
SELECT v::point FROM unnest(ARRAY['(1,2)', ' -1.5e3 , .5 ', '(NaN,-Infinity)']) v;
SELECT v::lseg, v::box, v::line, v::path, v::polygon FROM unnest(ARRAY['((1,4),(3,2))', '(1,2),(1,4)', '1,2,3,2', '(0,0,2,1)']) v;
SELECT '[(1,2),(3,4)]'::path, '[1,2,3,4]'::lseg, '{1,-1,0}'::line, '(1,2)'::polygon;
SELECT v::circle FROM unnest(ARRAY['<(1,2),3>', '((1,2),3)', '(1,2),3', '1,2,0']) v;
SELECT '(1,2'::point;
SELECT '(1e999,2)'::point;
SELECT '[(1,2),(3,4)]'::box;
SELECT '1,2,3'::path;
SELECT '{0,0,1}'::line;
SELECT line(point(1, 1), point(1, 1));
SELECT '<(1,2),-3>'::circle;
SELECT '{(1,1),(0,0);(2,2),(3,3)}'::box[], ARRAY[point(1, 2), NULL], '{"<(1,2),3>"}'::circle[], to_jsonb(point(1, 2));
SELECT point('(1,2)'), box('1,2,3,4'), polygon(4, circle(point(5, 5), 2)), line(point(0, 1), point(2, 2)), lseg(point(0, 1), point(2, 2));
CREATE TABLE shapes (id int PRIMARY KEY, p point DEFAULT point(0, 0), b box, c circle DEFAULT '<(0,0),1>', g polygon, h path, s lseg, l line);
INSERT INTO shapes VALUES
  (1, '(1,1)', '(0,0),(2,3)', '<(0,0),2>', '((0,0),(4,0),(4,4),(2,1),(0,4))', '[(0,0),(3,4),(3,5)]', '[(0,0),(4,2)]', '{1,-1,0}'),
  (2, '(2,3)', '(2,3),(5,5)', '<(5,0),3>', '((5,5),(6,5),(6,7))', '((0,0),(4,0),(4,3))', '[(1,0),(1,9)]', '{0,2,-4}');
SELECT p[0], p[1], p[2], b[0], (b[1])[0], s[1], l[2] FROM shapes ORDER BY id;
SELECT c[0] FROM shapes;
SELECT p[0:1] FROM shapes;
SELECT b::point, b::circle, b::polygon, b::lseg, c::box, center(c), g::box, g::circle, g::path, @@ g, point(s), p::box FROM shapes ORDER BY id;
SELECT h::polygon FROM shapes;
SELECT area(b), area(c), area(h), width(b), height(b), diameter(c), radius(c), length(s), @-@ h, npoints(g), # h, isopen(h), pclose(h), h + h FROM shapes ORDER BY id;
SELECT p + '(1,2)', p * '(0,2)', p / '(1,1)', b - p, b * point(0, 1), c * p, c + p, h - p FROM shapes ORDER BY id;
SELECT point(1, 1) / point(0, 0);
SELECT x.p <-> y.p, x.p <-> y.b, x.c <-> y.p, x.p <-> y.g, x.p <-> y.h, x.s <-> y.p, x.p <-> y.l, x.b <-> y.b, x.c <-> y.c, x.c <-> y.g FROM shapes x, shapes y ORDER BY x.id, y.id;
SELECT x.b @> y.p, x.p <@ y.c, x.g @> y.p, x.b && y.b, x.b # y.b, x.c && y.c, x.c @> y.c, x.b <@ y.b, x.p ~= y.p, x.g ~= y.g, x.l = y.l, x.s <> y.s,
  x.b = y.b, x.c < y.c, x.p << y.p, x.b &< y.b, x.g <<| y.g, x.c |&> y.c, bound_box(x.b, y.b) FROM shapes x, shapes y ORDER BY x.id, y.id;
SELECT y, string_agg(CASE WHEN g @> point(x, y) THEN '#' ELSE '.' END, '' ORDER BY x) FROM shapes, generate_series(-1, 5) x, generate_series(-1, 5) y WHERE id = 1 GROUP BY y ORDER BY y DESC;
-- Boxes are equal if their areas are, and nothing can hash or sort them.
SELECT count(*) FROM shapes x JOIN shapes y ON x.b = y.b WHERE x.b IN (SELECT b FROM shapes) AND x.b IN ('0,0,1,6', '0,0,1,1');
SELECT p = p FROM shapes;
SELECT DISTINCT b FROM shapes;
SELECT id FROM shapes ORDER BY p;
UPDATE shapes SET p[1] = 7 WHERE id = 1 RETURNING p;
UPDATE shapes SET p[2] = 7;
CREATE INDEX ON shapes (p);
CREATE INDEX ON shapes ((p[0]));
CREATE INDEX ON shapes USING gin (p);
CREATE INDEX ON shapes USING gist (h);
CREATE INDEX ON shapes USING gist (p point_ops, g);
ALTER TABLE shapes ADD EXCLUDE USING gist (b WITH &&);
ALTER TABLE shapes ADD CHECK (p <@ box '(0,0),(9,9)');
\d shapes
CREATE TABLE zones (id serial, spot point, zone circle, EXCLUDE USING gist (zone WITH &&));
INSERT INTO zones (spot, zone) SELECT point(x / 8.0, y / 8.0), circle(point(x, y), 0.4) FROM generate_series(-10, 10) x, generate_series(-10, 10) y;
INSERT INTO zones (zone) VALUES ('<(3.5,3),0.1>');
INSERT INTO zones (spot, zone) VALUES (NULL, '<(3.5,3.5),0.1>'), ('(1e300,0)', NULL);
CREATE INDEX ON zones USING gist (spot);
SELECT count(*) FROM zones WHERE spot <@ box '(0,0),(0.5,-0.25)';
SELECT count(*) FROM zones WHERE circle '<(1,1),0.3>' @> spot;
SELECT count(*) FROM zones WHERE spot <@ polygon '((0,0),(1,0),(0,1))';
SELECT id FROM zones WHERE spot ~= '(-0.0000001,0)';
SELECT id FROM zones WHERE zone @> point(2.2, -7);
SELECT id FROM zones WHERE spot <@ box '(-9,-9),(9,9)' ORDER BY spot <-> '(0.3,0.27)' LIMIT 3;
