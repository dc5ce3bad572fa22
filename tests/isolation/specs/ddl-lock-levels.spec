# Which DDL keeps out readers, which only writers, and which neither.

setup
{
  CREATE TABLE parent (id int PRIMARY KEY);
  CREATE TABLE item (id int PRIMARY KEY, parent_id int);
  ALTER TABLE item ADD CONSTRAINT positive CHECK (id > 0) NOT VALID;
}
teardown { DROP TABLE item, parent; }

session a
setup { BEGIN; }
step index { CREATE INDEX ON item (parent_id); }
step refer { ALTER TABLE item ADD FOREIGN KEY (parent_id) REFERENCES parent; }
step validate { ALTER TABLE item VALIDATE CONSTRAINT positive; }
step analyze { ANALYZE item; }
step require { ALTER TABLE item ALTER parent_id SET NOT NULL; }
step truncate { TRUNCATE item; }
step finish { COMMIT; }

session b
step read { SELECT count(*) FROM item; }
step write { INSERT INTO item VALUES (1, 1); }
step write_parent { INSERT INTO parent VALUES (1); }
step skip { VACUUM (SKIP_LOCKED) item; }

permutation index read write finish
permutation refer read write finish
permutation refer write_parent finish
permutation validate read write finish
permutation analyze read write skip finish
permutation require read finish
permutation truncate read finish
