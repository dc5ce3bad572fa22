# Uniqueness is judged on the newest rows, not on the transaction's snapshot.

setup
{
  CREATE TABLE member (id int PRIMARY KEY, email text UNIQUE, visits int NOT NULL DEFAULT 0);
  INSERT INTO member VALUES (1, 'one', 0), (2, 'two', 0);
}
teardown { DROP TABLE member; }

session a
step a_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_read { SELECT * FROM member ORDER BY id, email; }
step a_insert_key { INSERT INTO member VALUES (3, 'other'); }
step a_insert_email { INSERT INTO member VALUES (4, 'three'); }
step a_reuse_email { INSERT INTO member VALUES (4, 'one'); }
step a_commit { COMMIT; }

session b
step b_insert { INSERT INTO member VALUES (3, 'three'); }
step b_delete { DELETE FROM member WHERE id = 1; }

session observer
step show { SELECT * FROM member ORDER BY id; }

permutation a_repeatable_read a_read b_insert a_insert_key a_commit
permutation a_repeatable_read a_read b_insert a_insert_email a_commit
permutation a_repeatable_read a_read b_delete a_reuse_email a_read a_commit show
