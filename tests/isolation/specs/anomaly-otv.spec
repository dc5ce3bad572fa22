# OTV, observed transaction vanishes: once seen, a commit stays seen. Prevented at every level.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item; }

session a
step a_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step a_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_write { UPDATE item SET value = value + 1; }
step a_commit { COMMIT; }

session b
step b_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step b_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_write_1 { UPDATE item SET value = 12 WHERE id = 1; }
step b_write_2 { UPDATE item SET value = 22 WHERE id = 2; }
step b_commit { COMMIT; }

session c
step c_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step c_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step c_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step c_read_1 { SELECT value FROM item WHERE id = 1; }
step c_read_2 { SELECT value FROM item WHERE id = 2; }
step c_commit { COMMIT; }

permutation a_read_committed b_read_committed c_read_committed a_write b_write_1 a_commit c_read_1
  b_write_2 c_read_2 b_commit c_read_2 c_read_1 c_commit
permutation a_repeatable_read b_repeatable_read c_repeatable_read a_write b_write_1 a_commit
  c_read_1 b_write_2 c_read_2 b_commit c_read_2 c_read_1 c_commit
permutation a_serializable b_serializable c_serializable a_write b_write_1 a_commit c_read_1
  b_write_2 c_read_2 b_commit c_read_2 c_read_1 c_commit
