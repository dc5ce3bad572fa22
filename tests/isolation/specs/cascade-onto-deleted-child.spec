# A cascade that meets a child being deleted waits, and then names the deletion.

setup
{
  CREATE TABLE parent (id int PRIMARY KEY);
  CREATE TABLE child (id int PRIMARY KEY, parent_id int REFERENCES parent ON DELETE CASCADE);
  INSERT INTO parent VALUES (1);
  INSERT INTO child VALUES (1, 1);
}
teardown { DROP TABLE child, parent; }

session a
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM child; }
step a_delete { DELETE FROM parent; }
teardown { ROLLBACK; }

session b
step b_delete { BEGIN; DELETE FROM child; }
step b_commit { COMMIT; }

permutation b_delete a_delete b_commit
