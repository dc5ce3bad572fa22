# A write that changes a unique column locks like FOR UPDATE, any other like FOR NO KEY UPDATE.

setup
{
  CREATE TABLE member (id int PRIMARY KEY, email text UNIQUE, visits int NOT NULL DEFAULT 0);
  INSERT INTO member VALUES (1, 'one', 0), (2, 'two', 0);
}
teardown { DROP TABLE member; }

session a
setup { BEGIN; }
step a_plain { UPDATE member SET visits = 1 WHERE id = 1; }
step a_same_key { UPDATE member SET id = 1, email = 'one' WHERE id = 1; }
step a_primary_key { UPDATE member SET id = 9 WHERE id = 1; }
step a_unique { UPDATE member SET email = 'nine' WHERE id = 1; }
step a_delete { DELETE FROM member WHERE id = 1; }
step a_upsert { INSERT INTO member VALUES (1) ON CONFLICT (id) DO UPDATE SET visits = 1; }
step a_upsert_nothing { INSERT INTO member VALUES (1) ON CONFLICT DO NOTHING; }
step a_upsert_unmatched { INSERT INTO member VALUES (1) ON CONFLICT (id) DO UPDATE SET visits = 1 WHERE false; }
step a_rollback { ROLLBACK; }

session b
step b_key_share { SELECT * FROM member WHERE id = 1 FOR KEY SHARE NOWAIT; }
step b_share { SELECT * FROM member WHERE id = 1 FOR SHARE NOWAIT; }

permutation a_plain b_key_share b_share a_rollback
permutation a_same_key b_key_share b_share a_rollback
permutation a_primary_key b_key_share b_share a_rollback
permutation a_unique b_key_share b_share a_rollback
permutation a_delete b_key_share b_share a_rollback
permutation a_upsert b_key_share b_share a_rollback
permutation a_upsert_nothing b_key_share b_share a_rollback
permutation a_upsert_unmatched b_key_share b_share a_rollback
