# SERIALIZABLE commits transactions that do not meet, readers, and those whose rival rolled back.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item; }

session a
step a_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_read_1 { SELECT value FROM item WHERE id = 1; }
step a_read_2 { SELECT value FROM item WHERE id = 2; }
step a_write_1 { UPDATE item SET value = value + 1 WHERE id = 1; }
step a_insert { INSERT INTO item VALUES (3, 30); }
step a_commit { COMMIT; }

session b
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_read_1 { SELECT value FROM item WHERE id = 1; }
step b_write_2 { UPDATE item SET value = value + 1 WHERE id = 2; }
step b_insert { INSERT INTO item VALUES (4, 40); }
step b_rollback { ROLLBACK; }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM item ORDER BY id; }

permutation a_serializable b_serializable a_write_1 b_write_2 a_commit b_commit show
permutation a_serializable b_serializable a_insert b_insert b_commit a_commit show
permutation a_serializable b_serializable a_read_2 b_write_2 b_commit a_read_2 a_commit
permutation a_serializable b_serializable a_read_2 b_read_1 a_write_1 b_write_2 b_rollback a_commit
  show
permutation a_serializable b_serializable a_read_1 a_read_2 a_write_1 b_write_2 a_commit b_commit
  show
