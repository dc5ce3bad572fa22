# Intended difference: SERIALIZABLE may abort a different or an additional transaction. Latchkey
# fails a writer at COMMIT if anything that it read has changed since its snapshot.
#
# 1. PostgreSQL commits both, in the order a, b. Latchkey aborts a.
# 2. Write skew. Both abort a: PostgreSQL at its write, Latchkey at its COMMIT.
# 3. The read-only anomaly. PostgreSQL aborts the reader c. Latchkey aborts a, and never a reader.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item; }

session a
step a_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_read { SELECT * FROM item WHERE id = 2; }
step a_write { UPDATE item SET value = 0 WHERE id = 1; }
step a_commit { COMMIT; }

session b
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_read { SELECT * FROM item WHERE id = 1; }
step b_write { UPDATE item SET value = 0 WHERE id = 2; }
step b_commit { COMMIT; }

session c
step c_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step c_read_2 { SELECT * FROM item WHERE id = 2; }
step c_read_1 { SELECT * FROM item WHERE id = 1; }
step c_commit { COMMIT; }

session observer
step show { SELECT * FROM item ORDER BY id; }

permutation a_serializable b_serializable a_read b_write b_commit a_write a_commit show
permutation a_serializable b_serializable a_read b_read b_write b_commit a_write a_commit show
permutation a_serializable b_serializable c_serializable a_read b_write b_commit c_read_2 a_write
  a_commit c_read_1 c_commit show
