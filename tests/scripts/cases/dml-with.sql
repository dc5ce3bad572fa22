-- Writes inside WITH run once and to the end, and the rest of the statement does not see them.
\set ECHO queries
CREATE TABLE live (id int PRIMARY KEY, v int);
CREATE TABLE archive (id int PRIMARY KEY, v int);
INSERT INTO live SELECT i, i * 10 FROM generate_series(1, 5) i;
WITH moved AS (DELETE FROM live WHERE id > 3 RETURNING *) INSERT INTO archive SELECT * FROM moved;
WITH raised AS (UPDATE live SET v = v + 1 RETURNING *) SELECT live.v AS before, raised.v AS after FROM live JOIN raised USING (id) ORDER BY id;
WITH unread AS (INSERT INTO archive VALUES (6, 60)) SELECT count(*) FROM archive;
WITH added AS (INSERT INTO archive VALUES (7, 70), (8, 80) RETURNING id) SELECT id FROM added LIMIT 0;
WITH source AS (SELECT 1 AS id) UPDATE live SET v = 0 FROM source WHERE source.id = live.id;
WITH source AS (SELECT 2 AS id) DELETE FROM live WHERE id IN (SELECT id FROM source);
WITH silent AS (DELETE FROM live) SELECT * FROM silent;
SELECT * FROM (WITH nested AS (DELETE FROM live RETURNING *) SELECT * FROM nested) s;
SELECT * FROM live ORDER BY id;
SELECT * FROM archive ORDER BY id;
