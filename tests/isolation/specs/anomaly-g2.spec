# G2, write skew on a predicate: each transaction adds a row that the other's search would have
# found. Prevented under SERIALIZABLE only.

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
step a_find { SELECT count(*) FROM item WHERE value % 3 = 0; }
step a_insert { INSERT INTO item VALUES (3, 30); }
step a_commit { COMMIT; }

session b
step b_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step b_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_find { SELECT count(*) FROM item WHERE value % 3 = 0; }
step b_insert { INSERT INTO item VALUES (4, 42); }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM item ORDER BY id; }

permutation a_read_committed b_read_committed a_find b_find a_insert b_insert a_commit b_commit show
permutation a_repeatable_read b_repeatable_read a_find b_find a_insert b_insert a_commit b_commit
  show
permutation a_serializable b_serializable a_find b_find a_insert b_insert a_commit b_commit show
