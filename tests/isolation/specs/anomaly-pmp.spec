# PMP, predicate many preceders: a predicate's rows change in the middle of a transaction. Allowed
# under READ COMMITTED only.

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
step a_find { SELECT * FROM item WHERE value = 30; }
step a_find_again { SELECT * FROM item WHERE value % 3 = 0; }
step a_delete { DELETE FROM item WHERE value = 20 RETURNING id; }
step a_commit { COMMIT; }

session b
step b_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step b_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_insert { INSERT INTO item VALUES (3, 30); }
step b_shift { UPDATE item SET value = value + 10; }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM item ORDER BY id; }

permutation a_read_committed b_read_committed a_find b_insert b_commit a_find_again a_commit
permutation a_repeatable_read b_repeatable_read a_find b_insert b_commit a_find_again a_commit
permutation a_serializable b_serializable a_find b_insert b_commit a_find_again a_commit
permutation a_read_committed b_read_committed b_shift a_delete b_commit a_commit show
permutation a_repeatable_read b_repeatable_read b_shift a_delete b_commit a_commit show
permutation a_serializable b_serializable b_shift a_delete b_commit a_commit show
