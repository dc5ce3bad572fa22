-- A partial index serves only queries that imply its condition, also when they share a shape.
\set ECHO queries
CREATE TABLE task (id int PRIMARY KEY, owner text, state int);
CREATE INDEX ON task (owner) WHERE state = 0;
CREATE INDEX ON task (substr(owner, 1, 1));
INSERT INTO task VALUES (1, 'ash', 0), (2, 'ash', 1), (3, 'aspen', NULL);
SELECT id FROM task WHERE owner = 'ash' AND state = 0;
SELECT id FROM task WHERE owner = 'ash' AND state = 1;
SELECT id FROM task WHERE owner = 'ash' ORDER BY id;
SELECT count(*) FROM task WHERE substr(owner, 1, 1) = 'a';
SELECT count(*) FROM task WHERE substr(owner, 1, 3) = 'asp';
UPDATE task SET state = 1 - state;
SELECT id FROM task WHERE owner = 'ash' AND state = 0;
