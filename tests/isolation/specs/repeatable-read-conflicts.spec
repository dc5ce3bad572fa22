# Under REPEATABLE READ a row that changed after the snapshot cannot be written or locked. One that
# was only locked can.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
step a_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_read { SELECT count(*) FROM account; }
step a_update { UPDATE account SET balance = balance + 1 WHERE id = 1; }
step a_delete { DELETE FROM account WHERE id = 1; }
step a_share { SELECT * FROM account WHERE id = 1 FOR SHARE; }
step a_key_share { SELECT * FROM account WHERE id = 1 FOR KEY SHARE; }
step a_commit { COMMIT; }

session b
step b_begin { BEGIN; }
step b_update { UPDATE account SET balance = 0 WHERE id = 1; }
step b_rewrite { UPDATE account SET balance = balance WHERE id = 1; }
step b_delete { DELETE FROM account WHERE id = 1; }
step b_move { UPDATE account SET id = 9 WHERE id = 1; }
step b_lock { SELECT id FROM account WHERE id = 1 FOR UPDATE; }
step b_rollback { ROLLBACK; }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_repeatable_read a_read b_update a_update a_commit
permutation a_repeatable_read a_read b_update a_delete a_commit
permutation a_repeatable_read a_read b_update a_share a_commit
permutation a_repeatable_read a_read b_delete a_update a_commit
permutation a_repeatable_read a_read b_delete a_delete a_commit
permutation a_repeatable_read a_read b_delete a_share a_commit
permutation a_repeatable_read a_read b_move a_update a_commit
permutation a_repeatable_read a_read b_move a_delete a_commit
permutation a_repeatable_read a_read b_move a_share a_commit
permutation a_repeatable_read a_read b_rewrite a_update a_commit
permutation a_repeatable_read a_read b_update a_key_share a_commit
permutation a_repeatable_read a_read b_delete a_key_share a_commit
permutation a_repeatable_read b_begin b_lock a_update b_commit a_commit show
permutation a_repeatable_read b_begin b_delete a_update b_rollback a_commit show
