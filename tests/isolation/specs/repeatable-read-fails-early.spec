# A REPEATABLE READ transaction whose row has been replaced fails at once. It does not wait for, or
# skip, whoever holds the row now.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, stock int);
  INSERT INTO item VALUES (1, 0);
}
teardown { DROP TABLE item; }

session a
step a_begin { BEGIN; }
step a_update { UPDATE item SET stock = stock + 1; }
step a_move { UPDATE item SET id = 2; }
step a_delete { DELETE FROM item; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_lock { SELECT * FROM item FOR UPDATE; }
step b_upsert { INSERT INTO item VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET stock = 9; }
teardown { COMMIT; }

session old
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM item; }
step old_update { UPDATE item SET stock = 5; }
step old_nowait { SELECT * FROM item FOR UPDATE NOWAIT; }
step old_skip { SELECT * FROM item FOR SHARE SKIP LOCKED; }
teardown { ROLLBACK; }

permutation a_update b_lock old_update
permutation a_update b_lock old_nowait
permutation a_update b_lock old_skip
permutation a_move b_lock old_update
permutation a_move a_delete old_update
permutation a_begin a_update b_lock old_update(b_lock) a_commit
permutation a_begin a_update b_upsert old_update(b_upsert) a_commit
