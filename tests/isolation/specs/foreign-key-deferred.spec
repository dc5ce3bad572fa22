# A deferred foreign key locks the parent at COMMIT, which may have to wait.

setup
{
  CREATE TABLE parent (id int PRIMARY KEY, name text);
  CREATE TABLE child (id int PRIMARY KEY, parent_id int REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
  INSERT INTO parent VALUES (1, 'one'), (2, 'two');
  INSERT INTO child VALUES (20, 2);
}
teardown { DROP TABLE child, parent; }

session a
setup { BEGIN; }
step a_add_child { INSERT INTO child VALUES (10, 1); }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_remove_parent { DELETE FROM parent WHERE id = 1; }
step b_rollback { ROLLBACK; }
step b_commit { COMMIT; }

session observer
step show { SELECT p.id AS parent, c.id AS child, c.parent_id FROM parent p FULL JOIN child c ON c.parent_id = p.id ORDER BY 1, 2; }

permutation a_add_child b_remove_parent a_commit b_commit show
permutation a_add_child b_remove_parent a_commit b_rollback show
permutation a_add_child b_remove_parent b_commit a_commit show
