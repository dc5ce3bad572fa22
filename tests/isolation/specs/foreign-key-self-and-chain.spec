# Actions that pass through several rows meet the writers of those further down.

setup
{
  CREATE TABLE node (id int PRIMARY KEY, parent int REFERENCES node ON DELETE CASCADE ON UPDATE CASCADE);
  CREATE TABLE tag (node int DEFAULT 9 REFERENCES node ON DELETE SET DEFAULT ON UPDATE RESTRICT);
  INSERT INTO node VALUES (1, NULL), (2, 1), (3, 2), (9, NULL);
}
teardown { DROP TABLE tag, node; }

session a
setup { BEGIN; }
step add_leaf { INSERT INTO node VALUES (4, 3); }
step adopt { UPDATE node SET parent = 9 WHERE id = 3; }
step tag { INSERT INTO tag VALUES (3); }
step drop_default { DELETE FROM node WHERE id = 9; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step fell { DELETE FROM node WHERE id = 1; }
step renumber { UPDATE node SET id = 7 WHERE id = 3; }
step b_commit { COMMIT; }
teardown { SELECT ARRAY(SELECT node::text FROM node ORDER BY id) AS nodes, ARRAY(SELECT node FROM tag) AS tags; }

permutation add_leaf fell a_commit b_commit
permutation fell add_leaf b_commit a_commit
permutation adopt fell a_commit b_commit
permutation tag fell a_commit b_commit
permutation tag drop_default fell a_commit b_commit
permutation add_leaf renumber a_commit b_commit
permutation tag renumber a_commit b_commit
