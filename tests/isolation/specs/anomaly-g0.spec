# G0, write cycles: two transactions' writes never interleave. Prevented at every level.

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
step a_write_1 { UPDATE item SET value = 11 WHERE id = 1; }
step a_write_2 { UPDATE item SET value = 21 WHERE id = 2; }
step a_commit { COMMIT; }

session b
step b_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step b_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_write_1 { UPDATE item SET value = 12 WHERE id = 1; }
step b_write_2 { UPDATE item SET value = 22 WHERE id = 2; }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM item ORDER BY id; }

permutation a_read_committed b_read_committed a_write_1 b_write_1 a_write_2 a_commit show b_write_2
  b_commit show
permutation a_repeatable_read b_repeatable_read a_write_1 b_write_1 a_write_2 a_commit show
  b_write_2 b_commit show
permutation a_serializable b_serializable a_write_1 b_write_1 a_write_2 a_commit show b_write_2
  b_commit show
