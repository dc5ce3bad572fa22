# G-single, read skew: a transaction sees one half of another. Allowed under READ COMMITTED only.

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
step a_read_1 { SELECT value FROM item WHERE id = 1; }
step a_read_2 { SELECT value FROM item WHERE id = 2; }
step a_find { SELECT * FROM item WHERE value % 3 = 0 ORDER BY id; }
step a_delete { DELETE FROM item WHERE value = 20 RETURNING id; }
step a_commit { COMMIT; }

session b
step b_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step b_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_move { UPDATE item SET value = 12 WHERE id = 1; UPDATE item SET value = 18 WHERE id = 2; }
step b_commit { COMMIT; }

permutation a_read_committed b_read_committed a_read_1 b_move b_commit a_read_2 a_commit
permutation a_read_committed b_read_committed a_read_1 b_move b_commit a_find a_commit
permutation a_read_committed b_read_committed a_read_1 b_move b_commit a_delete a_commit
permutation a_repeatable_read b_repeatable_read a_read_1 b_move b_commit a_read_2 a_commit
permutation a_repeatable_read b_repeatable_read a_read_1 b_move b_commit a_find a_commit
permutation a_repeatable_read b_repeatable_read a_read_1 b_move b_commit a_delete a_commit
permutation a_serializable b_serializable a_read_1 b_move b_commit a_read_2 a_commit
permutation a_serializable b_serializable a_read_1 b_move b_commit a_find a_commit
permutation a_serializable b_serializable a_read_1 b_move b_commit a_delete a_commit
