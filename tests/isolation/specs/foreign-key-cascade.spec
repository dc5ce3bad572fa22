# A cascade reaches children that were added or changed while it waited, and spares those that left.

setup
{
  CREATE TABLE parent (id int PRIMARY KEY, name text);
  CREATE TABLE child (id int PRIMARY KEY, parent_id int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE);
  INSERT INTO parent VALUES (1, 'one'), (2, 'two');
  INSERT INTO child VALUES (20, 2);
}
teardown { DROP TABLE child, parent; }

session a
setup { BEGIN; }
step a_add_child { INSERT INTO child VALUES (21, 2); }
step a_repoint { UPDATE child SET parent_id = 1 WHERE id = 20; }
step a_move_child { UPDATE child SET id = 25 WHERE id = 20; }
step a_commit { COMMIT; }

session b
step b_remove_parent { DELETE FROM parent WHERE id = 2; }
step b_move_parent { UPDATE parent SET id = 9 WHERE id = 2; }

session observer
step show { SELECT p.id AS parent, c.id AS child, c.parent_id FROM parent p FULL JOIN child c ON c.parent_id = p.id ORDER BY 1, 2; }

permutation a_add_child b_remove_parent a_commit show
permutation a_add_child b_move_parent a_commit show
permutation a_repoint b_remove_parent a_commit show
permutation a_repoint b_move_parent a_commit show
permutation a_move_child b_remove_parent a_commit show
permutation a_move_child b_move_parent a_commit show
