# DO NOTHING waits to learn whether the conflicting row will exist.

setup
{
  CREATE TABLE member (id int PRIMARY KEY, email text UNIQUE, visits int NOT NULL DEFAULT 0);
  INSERT INTO member VALUES (1, 'one', 0), (2, 'two', 0);
}
teardown { DROP TABLE member; }

session a
setup { BEGIN; }
step a_insert { INSERT INTO member VALUES (3, 'three'); }
step a_delete { DELETE FROM member WHERE id = 1; }
step a_lock { SELECT id FROM member WHERE id = 1 FOR UPDATE; }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_same_key { INSERT INTO member VALUES (3, 'other') ON CONFLICT DO NOTHING RETURNING *; }
step b_same_email { INSERT INTO member VALUES (4, 'three') ON CONFLICT DO NOTHING RETURNING *; }
step b_other_arbiter { INSERT INTO member VALUES (4, 'three') ON CONFLICT (id) DO NOTHING RETURNING *; }
step b_existing { INSERT INTO member VALUES (1, 'other') ON CONFLICT DO NOTHING RETURNING *; }

session observer
step show { SELECT * FROM member ORDER BY id; }

permutation a_insert b_same_key a_commit show
permutation a_insert b_same_key a_rollback show
permutation a_insert b_same_email a_commit show
permutation a_insert b_same_email a_rollback show
permutation a_insert b_other_arbiter a_commit show
permutation a_insert b_other_arbiter a_rollback show
permutation a_delete b_existing a_commit
permutation a_delete b_existing a_rollback
permutation a_lock b_existing a_commit
