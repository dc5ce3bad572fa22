-- A view of one table can be written through. It limits which rows change, not what they become.
\set ECHO queries
CREATE TABLE stock (id serial PRIMARY KEY, name text, count int DEFAULT 1, hidden boolean DEFAULT false);
CREATE VIEW shown AS SELECT count AS n, name AS label, count * 2 AS twice, id FROM stock WHERE NOT hidden ORDER BY id;
CREATE VIEW few AS SELECT label, n FROM shown WHERE n < 5;
CREATE VIEW total AS SELECT sum(count) FROM stock;
CREATE VIEW nested AS SELECT * FROM (SELECT id FROM stock) s;
INSERT INTO stock (name, hidden) VALUES ('secret', true);
INSERT INTO shown VALUES (3, 'bolt'), (DEFAULT, 'nut') RETURNING *;
INSERT INTO few (label) SELECT 'pin' RETURNING *;
INSERT INTO few VALUES ('nail', 9, 1);
INSERT INTO shown VALUES (1, 'x', 2);
INSERT INTO shown (name) VALUES ('x');
UPDATE shown s SET n = twice + s.n WHERE label <> 'pin' RETURNING *;
UPDATE shown SET twice = 1;
UPDATE shown SET n = 0 WHERE hidden;
UPDATE few SET n = few.n + other.count FROM stock other WHERE other.hidden RETURNING other.name;
DELETE FROM few WHERE label <> 'pin' RETURNING *;
DELETE FROM total;
DELETE FROM nested;
SELECT * FROM stock ORDER BY id;
