# No order of a parent's removal and a child's arrival leaves an orphan.

setup
{
  CREATE TABLE parent (id int PRIMARY KEY, name text);
  CREATE TABLE child (id int PRIMARY KEY, parent_id int REFERENCES parent);
  INSERT INTO parent VALUES (1, 'one'), (2, 'two');
  INSERT INTO child VALUES (20, 2);
}
teardown { DROP TABLE child, parent; }

session a
setup { BEGIN; }
step a_add_child { INSERT INTO child VALUES (10, 1); }
step a_repoint { UPDATE child SET parent_id = 1 WHERE id = 20; }
step a_remove_child { DELETE FROM child WHERE id = 20; }
step a_remove_parent { DELETE FROM parent WHERE id = 1; }
step a_move_parent { UPDATE parent SET id = 9 WHERE id = 1; }
step a_rename_parent { UPDATE parent SET name = 'renamed' WHERE id = 1; }
step a_add_parent { INSERT INTO parent VALUES (3, 'three'); }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_remove_parent { DELETE FROM parent WHERE id = 1; }
step b_move_parent { UPDATE parent SET id = 9 WHERE id = 1; }
step b_remove_used_parent { DELETE FROM parent WHERE id = 2; }
step b_add_child { INSERT INTO child VALUES (11, 1); }
step b_add_early_child { INSERT INTO child VALUES (30, 3); }

session observer
step show { SELECT p.id AS parent, c.id AS child, c.parent_id FROM parent p FULL JOIN child c ON c.parent_id = p.id ORDER BY 1, 2; }

permutation a_add_child b_remove_parent a_commit show
permutation a_add_child b_remove_parent a_rollback show
permutation a_add_child b_move_parent a_commit show
permutation a_add_child b_move_parent a_rollback show
permutation a_repoint b_remove_parent a_commit show
permutation a_repoint b_remove_parent a_rollback show
permutation a_repoint b_move_parent a_commit show
permutation a_repoint b_move_parent a_rollback show
permutation a_remove_parent b_add_child a_commit show
permutation a_remove_parent b_add_child a_rollback show
permutation a_move_parent b_add_child a_commit show
permutation a_move_parent b_add_child a_rollback show
permutation a_remove_child b_remove_used_parent a_commit show
permutation a_remove_child b_remove_used_parent a_rollback show
permutation a_repoint b_remove_used_parent a_commit show
permutation a_repoint b_remove_used_parent a_rollback show
permutation a_rename_parent b_add_child a_commit show
permutation a_add_child b_add_child a_commit show
permutation a_add_parent b_add_early_child a_commit show
