# Under REPEATABLE READ a conflict with a row that the snapshot cannot see is a serialization
# failure.

setup
{
  CREATE TABLE member (id int PRIMARY KEY, email text UNIQUE, visits int NOT NULL DEFAULT 0);
  INSERT INTO member VALUES (1, 'one', 0), (2, 'two', 0);
}
teardown { DROP TABLE member; }

session a
setup { BEGIN; }
step a_insert { INSERT INTO member VALUES (3, 'three'); }
step a_update { UPDATE member SET visits = 10 WHERE id = 1; }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_nothing { INSERT INTO member VALUES (3, 'three') ON CONFLICT DO NOTHING RETURNING *; }
step b_upsert_new { INSERT INTO member VALUES (3, 'three') ON CONFLICT (id) DO UPDATE SET visits = member.visits + 1 RETURNING *; }
step b_upsert_old { INSERT INTO member VALUES (1, 'one') ON CONFLICT (id) DO UPDATE SET visits = member.visits + 1 RETURNING *; }
step b_commit { COMMIT; }

permutation b_repeatable_read a_insert b_nothing a_commit b_commit
permutation b_repeatable_read a_insert b_nothing a_rollback b_commit
permutation b_repeatable_read a_insert b_upsert_new a_commit b_commit
permutation b_repeatable_read a_insert b_upsert_new a_rollback b_commit
permutation b_repeatable_read a_update b_upsert_old a_commit b_commit
permutation b_repeatable_read a_update b_upsert_old a_rollback b_commit
permutation b_repeatable_read b_nothing b_nothing b_upsert_new b_commit a_commit
