-- A row written through a view with a check option must be one that the view shows.
\set VERBOSITY default
\set ECHO queries
CREATE TABLE items (id int PRIMARY KEY, size int, twice int GENERATED ALWAYS AS (size * 2) STORED);
CREATE VIEW positive AS SELECT * FROM items WHERE size > 0;
CREATE VIEW local_small AS SELECT id, size AS n FROM positive WHERE twice < 20 WITH LOCAL CHECK OPTION;
CREATE VIEW cascaded WITH (security_barrier) AS SELECT id, size FROM positive WITH CHECK OPTION;
CREATE VIEW above AS SELECT * FROM local_small WHERE n <> 5;
INSERT INTO positive VALUES (1, -1);
INSERT INTO local_small VALUES (2, -1), (3, 9);
INSERT INTO local_small VALUES (4, 1), (5, 10);
INSERT INTO local_small VALUES (4, NULL);
INSERT INTO cascaded VALUES (4, 0);
INSERT INTO above VALUES (4, 5) RETURNING *;
UPDATE above SET n = n + 1;
UPDATE cascaded SET size = size - 1 WHERE id = 3 RETURNING size;
WITH changed AS (UPDATE cascaded SET size = -size WHERE id = 3) SELECT 1;
INSERT INTO local_small VALUES (3, 1) ON CONFLICT (id) DO UPDATE SET n = 50;
INSERT INTO local_small VALUES (3, 50) ON CONFLICT DO NOTHING;
SELECT * FROM items ORDER BY id;
SELECT table_name, check_option FROM information_schema.views WHERE table_schema = 'public' ORDER BY 1;
ALTER VIEW cascaded RESET (check_option);
ALTER VIEW positive SET (check_option = local);
INSERT INTO cascaded VALUES (9, 0);
CREATE OR REPLACE VIEW positive AS SELECT * FROM items WHERE size > 0;
INSERT INTO cascaded VALUES (9, 0);
DELETE FROM local_small;
\set VERBOSITY sqlstate
CREATE VIEW counted AS SELECT count(*) FROM items WITH CHECK OPTION;
ALTER VIEW positive SET (check_option = always);
