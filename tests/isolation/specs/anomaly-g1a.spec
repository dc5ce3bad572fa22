# G1a, aborted reads: nobody sees what a rolled back transaction wrote. Prevented at every level.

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
step a_write { UPDATE item SET value = 101 WHERE id = 1; DELETE FROM item WHERE id = 2; INSERT INTO item VALUES (3, 30); }
step a_rollback { ROLLBACK; }

session b
step b_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step b_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_read { SELECT * FROM item ORDER BY id; }
step b_commit { COMMIT; }

permutation a_read_committed b_read_committed a_write b_read a_rollback b_read b_commit
permutation a_repeatable_read b_repeatable_read a_write b_read a_rollback b_read b_commit
permutation a_serializable b_serializable a_write b_read a_rollback b_read b_commit
