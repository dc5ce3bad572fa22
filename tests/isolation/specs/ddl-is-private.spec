# Nobody sees a new table before its commit, and a rolled back name is free again.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE IF EXISTS fresh, item; }

session a
setup { BEGIN; }
step a_create { CREATE TABLE fresh (id int); INSERT INTO fresh VALUES (1); }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_read { SELECT * FROM fresh; }
step b_create { CREATE TABLE fresh (name text); }

permutation a_create b_read a_commit b_read
permutation a_create b_read a_rollback b_read
permutation a_create b_create a_rollback b_read
