\set ECHO queries
\set VERBOSITY terse
CREATE TABLE step (id int PRIMARY KEY DEFERRABLE, name text);
INSERT INTO step VALUES (1, 'mix'), (2, 'bake'), (3, 'eat');
UPDATE step SET id = id + 1;
SELECT * FROM step ORDER BY id;
UPDATE step SET id = 2 WHERE id = 3;
INSERT INTO step VALUES (NULL, 'none');
BEGIN;
SET CONSTRAINTS step_pkey DEFERRED;
UPDATE step SET id = 2 WHERE name = 'bake';
SELECT name FROM step WHERE id = 2 ORDER BY name;
UPDATE step SET id = 3 WHERE name = 'mix';
COMMIT;
SELECT * FROM step ORDER BY id DESC;
\d step
SELECT contype, condeferrable, condeferred, indisprimary, indisunique, indimmediate FROM pg_constraint JOIN pg_index ON indexrelid = conindid WHERE conname = 'step_pkey';
INSERT INTO step VALUES (9) ON CONFLICT (id) DO NOTHING;
INSERT INTO step VALUES (9) ON CONFLICT DO NOTHING;
INSERT INTO step VALUES (9) ON CONFLICT ON CONSTRAINT step_pkey DO UPDATE SET name = '';
CREATE TABLE child (id int REFERENCES step);
CREATE TABLE child (id int REFERENCES step (id));
ALTER TABLE step ADD PRIMARY KEY (name);
ALTER TABLE step ALTER id DROP NOT NULL;
SELECT id, name FROM step GROUP BY id;
CREATE TABLE copy (LIKE step INCLUDING ALL);
\d copy
ALTER TABLE step ALTER id TYPE int8;
TRUNCATE copy;
INSERT INTO copy SELECT 1, name FROM step;
ALTER TABLE step DROP CONSTRAINT step_pkey, ADD PRIMARY KEY (name);
ALTER TABLE step DROP CONSTRAINT step_pkey, ADD PRIMARY KEY (id) INITIALLY DEFERRED;
BEGIN;
INSERT INTO step VALUES (2, 'again');
COMMIT;
SELECT * FROM step WHERE id = 2;

CREATE TABLE adopted (id int, place int);
INSERT INTO adopted VALUES (1, 1), (2, 2);
CREATE UNIQUE INDEX by_id ON adopted (id);
CREATE UNIQUE INDEX by_place ON adopted (place);
ALTER TABLE adopted ADD PRIMARY KEY USING INDEX by_id DEFERRABLE, ADD UNIQUE USING INDEX by_place INITIALLY DEFERRED;
UPDATE adopted SET id = 3 - id, place = place + 1;
SELECT * FROM adopted WHERE place = 2;
INSERT INTO adopted VALUES (1, 9);
INSERT INTO adopted VALUES (9, 2);
\d adopted
