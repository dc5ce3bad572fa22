# DO UPDATE always ends in an insert or an update, whatever happens to the row while it waits.

setup
{
  CREATE TABLE member (id int PRIMARY KEY, email text UNIQUE, visits int NOT NULL DEFAULT 0);
  INSERT INTO member VALUES (1, 'one', 0), (2, 'two', 0);
}
teardown { DROP TABLE member; }

session a
setup { BEGIN; }
step a_insert { INSERT INTO member VALUES (3, 'three', 10); }
step a_update { UPDATE member SET visits = 10 WHERE id = 1; }
step a_delete { DELETE FROM member WHERE id = 1; }
step a_replace { DELETE FROM member WHERE id = 1; INSERT INTO member VALUES (1, 'one', 50); }
step a_move { UPDATE member SET id = 9 WHERE id = 1; }
step a_rename { UPDATE member SET email = 'renamed' WHERE id = 1; }
step a_lock { SELECT id FROM member WHERE id = 1 FOR UPDATE; }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_new { INSERT INTO member VALUES (3, 'three', 1) ON CONFLICT (id) DO UPDATE SET visits = member.visits + 1 RETURNING *; }
step b_by_key { INSERT INTO member VALUES (1, 'other', 1) ON CONFLICT (id) DO UPDATE SET visits = member.visits + 1 RETURNING *; }
step b_by_email { INSERT INTO member VALUES (5, 'one', 1) ON CONFLICT (email) DO UPDATE SET visits = member.visits + 1 RETURNING *; }
step b_conditional { INSERT INTO member VALUES (1) ON CONFLICT (id) DO UPDATE SET visits = -1 WHERE member.visits = 0 RETURNING *; }

session observer
step show { SELECT * FROM member ORDER BY id; }

permutation a_insert b_new a_commit
permutation a_insert b_new a_rollback
permutation a_update b_by_key a_commit
permutation a_update b_by_email a_commit
permutation a_delete b_by_key a_commit
permutation a_delete b_by_email a_commit
permutation a_replace b_by_key a_commit
permutation a_replace b_by_email a_commit
permutation a_move b_by_key a_commit
permutation a_move b_by_email a_commit
permutation a_rename b_by_key a_commit
permutation a_rename b_by_email a_commit
permutation a_lock b_by_key a_delete a_commit show
permutation a_lock b_by_key a_move a_commit show
permutation a_lock b_by_key a_rename a_commit show
permutation a_lock b_by_email a_delete a_commit show
permutation a_lock b_by_email a_move a_commit show
permutation a_lock b_by_email a_rename a_commit show
permutation a_update b_conditional a_commit
permutation a_update b_conditional a_rollback
