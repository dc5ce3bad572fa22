# Two transactions add and rename indexes of one table at once, and neither change is lost.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, a int, b int);
  INSERT INTO item VALUES (1, 1, 1);
}
teardown { DROP TABLE item; }

session a
setup { BEGIN; }
step a_index { CREATE UNIQUE INDEX item_a ON item (a); }
step a_rename { ALTER INDEX item_pkey RENAME TO item_id; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_index { CREATE UNIQUE INDEX item_b ON item (b); }
step b_commit { COMMIT; }
step b_rollback { ROLLBACK; }

session c
step c_same_id { INSERT INTO item VALUES (1, 2, 2); }
step c_same_a { INSERT INTO item VALUES (3, 1, 3); }
step c_same_b { INSERT INTO item VALUES (4, 4, 1); }

permutation a_index b_index a_rename a_commit b_commit c_same_id c_same_a c_same_b
permutation b_index a_rename a_index c_same_b b_commit a_commit c_same_id c_same_a
permutation a_index b_index a_commit b_rollback c_same_a c_same_b
