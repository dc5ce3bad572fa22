# An old snapshot can neither adopt a deleted parent nor overlook a new child.

setup
{
  CREATE TABLE parent (id int PRIMARY KEY, name text);
  CREATE TABLE child (id int PRIMARY KEY, parent_id int REFERENCES parent);
  INSERT INTO parent VALUES (1, 'one'), (2, 'two');
  INSERT INTO child VALUES (20, 2);
}
teardown { DROP TABLE child, parent; }

session a
step a_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_read { SELECT count(*) FROM parent; }
step a_add_child { INSERT INTO child VALUES (10, 1); }
step a_remove_parent { DELETE FROM parent WHERE id = 1; }
step a_commit { COMMIT; }

session b
step b_add_child { INSERT INTO child VALUES (11, 1); }
step b_remove_parent { DELETE FROM parent WHERE id = 1; }
step b_rename_parent { UPDATE parent SET name = 'renamed' WHERE id = 1; }

session observer
step show { SELECT p.id AS parent, c.id AS child, c.parent_id FROM parent p FULL JOIN child c ON c.parent_id = p.id ORDER BY 1, 2; }

permutation a_repeatable_read a_read b_remove_parent a_add_child a_commit show
permutation a_repeatable_read a_read b_rename_parent a_add_child a_commit show
permutation a_repeatable_read a_read b_add_child a_remove_parent a_commit show
