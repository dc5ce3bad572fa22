# A unique value that an open transaction adds or removes makes others wait for its outcome.

setup
{
  CREATE TABLE member (id int PRIMARY KEY, email text UNIQUE, visits int NOT NULL DEFAULT 0);
  INSERT INTO member VALUES (1, 'one', 0), (2, 'two', 0);
}
teardown { DROP TABLE member; }

session a
setup { BEGIN; }
step a_insert { INSERT INTO member VALUES (3, 'new'); }
step a_take { UPDATE member SET email = 'new' WHERE id = 1; }
step a_delete { DELETE FROM member WHERE id = 1; }
step a_discard { DELETE FROM member WHERE id = 3; }
step a_insert_null { INSERT INTO member VALUES (3, NULL); }
step a_lock { SELECT id FROM member WHERE id = 1 FOR UPDATE; }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_insert_new { INSERT INTO member VALUES (4, 'new'); }
step b_take_new { UPDATE member SET email = 'new' WHERE id = 2; }
step b_insert_old { INSERT INTO member VALUES (4, 'one'); }
step b_insert_key { INSERT INTO member VALUES (1, 'other'); }
step b_move_to_key { UPDATE member SET id = 3 WHERE id = 2; }
step b_insert_null { INSERT INTO member VALUES (4, NULL); }

session observer
step show { SELECT * FROM member ORDER BY id; }

permutation a_insert b_insert_new a_commit show
permutation a_insert b_insert_new a_rollback show
permutation a_insert b_take_new a_commit show
permutation a_insert b_take_new a_rollback show
permutation a_insert b_move_to_key a_commit show
permutation a_insert b_move_to_key a_rollback show
permutation a_take b_insert_new a_commit show
permutation a_take b_insert_new a_rollback show
permutation a_take b_insert_old a_commit show
permutation a_take b_insert_old a_rollback show
permutation a_delete b_insert_old a_commit show
permutation a_delete b_insert_old a_rollback show
permutation a_delete b_insert_key a_commit show
permutation a_delete b_insert_key a_rollback show
permutation a_insert b_insert_new a_discard a_commit show
permutation a_insert_null b_insert_null a_commit show
permutation a_lock b_insert_key b_insert_old a_commit
