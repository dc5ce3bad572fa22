# A statement that waited for a table lock sees the table as the lock's owner left it.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE IF EXISTS old_item, item; }

session a
setup { BEGIN; }
step a_drop { DROP TABLE item; }
step a_recreate { DROP TABLE item; CREATE TABLE item (id int, value text); INSERT INTO item VALUES (7, 'new'); }
step a_swap { ALTER TABLE item RENAME TO old_item; CREATE TABLE item (id int, value int); }
step a_truncate { TRUNCATE item; INSERT INTO item VALUES (7, 70); }
step a_drop_column { ALTER TABLE item DROP COLUMN value; }
step a_unique { CREATE UNIQUE INDEX ON item (value); }
step a_check { ALTER TABLE item ADD CHECK (id < 3); }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_read { SELECT * FROM item ORDER BY id; }
step b_insert { INSERT INTO item (id, value) VALUES (3, 10); }

permutation a_drop b_read a_commit
permutation a_recreate b_read a_commit
permutation a_swap b_read a_commit
permutation a_truncate b_read a_commit
permutation a_drop_column b_read a_commit
permutation a_drop b_read a_rollback
permutation a_truncate b_read a_rollback
permutation a_drop_column b_insert a_commit
permutation a_drop_column b_insert a_rollback
permutation a_unique b_insert a_commit
permutation a_unique b_insert a_rollback
permutation a_check b_insert a_commit
permutation a_check b_insert a_rollback
