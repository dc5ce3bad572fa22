# A read made inside a savepoint still counts after the rollback, because the client has seen it.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item; }

session a
step a_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_read { SELECT value FROM item WHERE id = 2; }
step a_write { UPDATE item SET value = 0 WHERE id = 1; }
step a_undo { ROLLBACK TO s; }
step a_save { SAVEPOINT s; }
step a_commit { COMMIT; }

session b
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_read { SELECT value FROM item WHERE id = 1; }
step b_write { UPDATE item SET value = 0 WHERE id = 2; }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM item ORDER BY id; }

permutation a_serializable b_serializable a_save a_read a_undo b_read a_write b_write b_commit
  a_commit show
