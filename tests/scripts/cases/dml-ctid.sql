-- Within one statement, ctid tells rows apart.
CREATE TABLE log (name text, n int);
INSERT INTO log SELECT 'name ' || n % 4, n FROM generate_series(1, 20) n;
DELETE FROM log WHERE ctid IN (SELECT ctid FROM log WHERE n > 10 ORDER BY n LIMIT 3);
UPDATE log SET n = -n WHERE ctid = ANY (ARRAY(SELECT ctid FROM log WHERE n > 18 FOR UPDATE SKIP LOCKED));
WITH batch AS (SELECT ctid FROM log WHERE n < 0) DELETE FROM log USING batch WHERE log.ctid = batch.ctid;
DELETE FROM log a USING log b WHERE a.ctid > b.ctid AND a.name = b.name AND a.name = 'name 1';
DELETE FROM log WHERE ctid NOT IN (SELECT max(ctid) FROM log GROUP BY name);
SELECT * FROM log ORDER BY ctid;
SELECT count(DISTINCT log.ctid) FROM generate_series(1, 20) g LEFT JOIN log ON n = g;
SELECT count(ctid) FROM log a, log b;
SELECT ctid FROM log GROUP BY name;
