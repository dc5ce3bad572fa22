# G2-item, write skew: each transaction changes a row that the other read. Prevented under
# SERIALIZABLE only.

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
step a_read { SELECT * FROM item WHERE id IN (1, 2) ORDER BY id; }
step a_write { UPDATE item SET value = 0 WHERE id = 1; }
step a_commit { COMMIT; }

session b
step b_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step b_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_read { SELECT * FROM item WHERE id IN (1, 2) ORDER BY id; }
step b_write { UPDATE item SET value = 0 WHERE id = 2; }
step b_delete { DELETE FROM item WHERE id = 2; }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM item ORDER BY id; }

permutation a_read_committed b_read_committed a_read b_read a_write b_write a_commit b_commit show
permutation a_repeatable_read b_repeatable_read a_read b_read a_write b_write a_commit b_commit show
permutation a_serializable b_serializable a_read b_read a_write b_write a_commit b_commit show
permutation a_serializable b_serializable a_read b_read a_write b_delete b_commit a_commit show
