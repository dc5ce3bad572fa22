# G1b, intermediate reads: only a transaction's last write is ever seen. Prevented at every level.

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
step a_draft { UPDATE item SET value = 101 WHERE id = 1; }
step a_final { UPDATE item SET value = 11 WHERE id = 1; }
step a_commit { COMMIT; }

session b
step b_read_committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step b_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_read { SELECT value FROM item WHERE id = 1; }
step b_commit { COMMIT; }

permutation a_read_committed b_read_committed a_draft b_read a_final a_commit b_read b_commit
permutation a_repeatable_read b_repeatable_read a_draft b_read a_final a_commit b_read b_commit
permutation a_serializable b_serializable a_draft b_read a_final a_commit b_read b_commit
