-- MERGE takes the first clause that applies to each source row, and touches a target row once.
\set ECHO queries
CREATE TABLE stock (id int PRIMARY KEY, amount int NOT NULL, note text DEFAULT 'new');
INSERT INTO stock VALUES (1, 10, 'old'), (2, 5, 'old'), (3, 7, 'old');
MERGE INTO stock s USING (VALUES (1, 5), (2, -5), (3, 0), (4, 9), (5, -1)) AS d (id, change) ON s.id = d.id
WHEN MATCHED AND d.change = 0 THEN DO NOTHING
WHEN MATCHED AND s.amount + d.change = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET amount = amount + change, note = DEFAULT
WHEN NOT MATCHED AND change > 0 THEN INSERT (id, amount) VALUES (id, change);
SELECT * FROM stock ORDER BY id;
WITH d AS (SELECT 1 AS id) MERGE INTO stock USING d ON stock.id = d.id WHEN MATCHED THEN UPDATE SET id = 11;
MERGE INTO stock s USING (VALUES (3), (3)) d (id) ON s.id = d.id WHEN MATCHED THEN DELETE;
MERGE INTO stock s USING (VALUES (8), (8)) d (id) ON s.id = d.id WHEN NOT MATCHED THEN INSERT VALUES (d.id, 1);
MERGE INTO stock s USING (VALUES (8)) d (id) ON s.id = d.id WHEN NOT MATCHED THEN INSERT DEFAULT VALUES;
MERGE INTO stock s USING (VALUES (8)) d (id) ON s.id = d.id WHEN NOT MATCHED THEN INSERT VALUES (s.id, 1);
MERGE INTO stock s USING (VALUES (8)) d (id) ON s.id = d.id WHEN MATCHED THEN DELETE WHEN MATCHED THEN DO NOTHING;
MERGE INTO stock s USING stock o ON s.id = o.id + 1 WHEN MATCHED THEN UPDATE SET amount = o.amount WHEN NOT MATCHED THEN INSERT VALUES (o.id + 1, 0, DEFAULT);
SELECT * FROM stock ORDER BY id;
WITH merged AS (MERGE INTO missing USING (SELECT 1) s ON true WHEN MATCHED THEN DELETE) SELECT 1;
WITH merged AS (MERGE INTO stock USING (SELECT 1) s ON true WHEN MATCHED THEN DELETE) SELECT 1;
WITH RECURSIVE d AS (SELECT 0 AS id) MERGE INTO stock USING d ON false WHEN MATCHED THEN DELETE;
