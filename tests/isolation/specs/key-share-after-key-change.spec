# FOR KEY SHARE never returns a unique value that the row no longer has.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, code int UNIQUE);
  INSERT INTO item VALUES (1, 10);
}
teardown { DROP TABLE item; }

session a
setup { BEGIN; }
step a_recode { UPDATE item SET code = 11; }
step a_commit { COMMIT; }

session b
step b_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_by_id { SELECT * FROM item WHERE id = 1 FOR KEY SHARE; }
step b_by_code { SELECT id FROM item WHERE code = 10 FOR KEY SHARE; }
step b_rollback { ROLLBACK; }

permutation a_recode b_by_id a_commit
permutation a_recode b_by_code a_commit
permutation a_recode b_repeatable b_by_id a_commit b_rollback
