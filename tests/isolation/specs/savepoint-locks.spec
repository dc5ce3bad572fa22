# Rolling back to a savepoint frees the locks taken since, and only those.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_share { SELECT id FROM account WHERE id = 1 FOR SHARE; }
step a_update { UPDATE account SET balance = balance + 1 WHERE id = 1; }
step a_insert { INSERT INTO account VALUES (4, 'dogwood', 1); }
step a_lock_table { LOCK TABLE account; }
step a_advisory { SELECT pg_advisory_xact_lock(1); }
step a_fail { SELECT 1 / 0; }
step a_release { RELEASE s; }
step a_undo { ROLLBACK TO s; }
step a_save { SAVEPOINT s; }
step a_commit { COMMIT; }

session b
step b_share { SELECT balance FROM account WHERE id = 1 FOR SHARE; }
step b_update { UPDATE account SET balance = balance * 2 WHERE id = 1 RETURNING balance; }
step b_insert { INSERT INTO account VALUES (4, 'elm', 2) RETURNING *; }
step b_advisory { SELECT pg_advisory_xact_lock(1); }

permutation a_save a_update b_update a_undo a_commit
permutation a_save a_insert b_insert a_undo a_commit
permutation a_save a_lock_table b_share a_undo a_commit
permutation a_save a_advisory b_advisory a_undo a_commit
permutation a_share a_save a_update b_share a_undo b_update a_commit
permutation a_update a_save a_update b_update a_undo a_commit
permutation a_save a_update a_release b_update a_commit
permutation a_save a_save a_update a_release a_undo b_update a_commit
permutation a_save a_update b_update a_fail a_undo a_commit
