# Table locks are granted in arrival order, but an owner does not queue behind those who wait for
# it.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item; }

session a
setup { BEGIN; }
step a_read { SELECT count(*) FROM item; }
step a_write { INSERT INTO item VALUES (3, 30); }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_exclusive { LOCK TABLE item; }
step b_share { LOCK TABLE item IN SHARE MODE; }
step b_commit { COMMIT; }

session c
setup { BEGIN; }
step c_read { SELECT count(*) FROM item; }
step c_write { INSERT INTO item VALUES (4, 40); }
step c_nowait { LOCK TABLE item IN ACCESS SHARE MODE NOWAIT; }
step c_commit { COMMIT; }

permutation a_read b_exclusive c_read a_write a_commit b_commit c_commit
permutation a_write b_share c_read c_write a_commit b_commit c_commit
permutation a_read b_exclusive c_nowait a_commit b_commit c_commit
