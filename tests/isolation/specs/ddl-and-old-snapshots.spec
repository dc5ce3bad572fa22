# An old snapshot uses the newest schema, and still reads its own rows.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE IF EXISTS fresh, item; }

session a
step a_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_start { SELECT 1 AS one; }
step a_read { SELECT * FROM item WHERE value = 10; }
step a_read_new { SELECT * FROM fresh; }
step a_index { CREATE INDEX ON item (value); }
step a_commit { COMMIT; }

session b
step b_update { UPDATE item SET value = 30 - value; }
step b_index { CREATE INDEX ON item (value); }
step b_add_column { ALTER TABLE item ADD COLUMN note text DEFAULT 'none'; }
step b_truncate { TRUNCATE item; }
step b_create { CREATE TABLE fresh (id int PRIMARY KEY); INSERT INTO fresh VALUES (1); }

session observer
step show { SELECT * FROM item WHERE value = 10; }

permutation a_repeatable_read a_start b_update b_index a_read a_commit
permutation a_repeatable_read a_start b_update b_add_column a_read a_commit
permutation a_repeatable_read a_start b_update b_truncate a_read a_commit
permutation a_repeatable_read a_start b_update a_index a_read a_commit show
permutation a_repeatable_read a_start b_create a_read_new a_commit
