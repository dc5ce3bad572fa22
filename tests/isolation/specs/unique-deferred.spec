# A deferred key does not hold up its statement. Whoever wrote it second waits when it is checked.

setup
{
  CREATE TABLE rank (id int PRIMARY KEY, place int UNIQUE DEFERRABLE INITIALLY DEFERRED, note text);
  INSERT INTO rank VALUES (1, 1), (2, 2);
}
teardown { DROP TABLE rank; }

session a
setup { BEGIN; }
step a_insert { INSERT INTO rank VALUES (3, 5); }
step a_insert_other { INSERT INTO rank VALUES (5, 6); }
step a_take_first { INSERT INTO rank VALUES (3, 1); }
step a_delete { DELETE FROM rank WHERE id = 1; }
step a_note { UPDATE rank SET note = 'kept' WHERE id = 1; }
step a_lock { SELECT id FROM rank WHERE id = 1 FOR UPDATE; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { BEGIN; }
step b_insert { INSERT INTO rank VALUES (4, 5); }
step b_insert_other { INSERT INTO rank VALUES (6, 6); }
step b_take_first { INSERT INTO rank VALUES (4, 1); }
step b_withdraw { UPDATE rank SET place = 9 WHERE id = 4; }
step b_immediate { SET CONSTRAINTS ALL IMMEDIATE; }
step b_commit { COMMIT; }
teardown { SELECT id, place FROM rank ORDER BY id; }

permutation a_insert b_insert a_commit b_commit
permutation a_insert b_insert b_commit a_commit
permutation a_insert b_insert b_commit a_rollback
permutation a_insert b_insert b_withdraw b_commit a_commit
permutation a_insert b_insert b_immediate a_commit b_commit
permutation a_insert b_immediate b_insert a_rollback b_commit
permutation a_insert b_insert_other a_insert_other b_insert a_commit b_commit
permutation a_take_first b_take_first b_withdraw b_commit a_rollback
permutation a_take_first b_take_first b_commit a_rollback
permutation a_delete b_take_first b_commit a_commit
permutation a_delete b_take_first b_commit a_rollback
permutation a_note b_take_first b_commit a_commit
permutation a_lock b_take_first b_commit a_commit
permutation b_take_first a_delete a_commit b_commit
