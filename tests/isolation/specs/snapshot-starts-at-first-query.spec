# A transaction's snapshot is taken by its first query, not by BEGIN, SET or LOCK TABLE.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item; }

session a
step a_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_set { SET LOCAL application_name = 'a'; }
step a_lock { LOCK TABLE item IN ACCESS SHARE MODE; }
step a_select { SELECT 1 AS one; }
step a_read { SELECT value FROM item WHERE id = 1; }
step a_commit { COMMIT; }

session b
step b_write { UPDATE item SET value = 11 WHERE id = 1; }

permutation a_repeatable_read a_set b_write a_read a_commit
permutation a_repeatable_read a_lock b_write a_read a_commit
permutation a_repeatable_read a_select b_write a_read a_commit
