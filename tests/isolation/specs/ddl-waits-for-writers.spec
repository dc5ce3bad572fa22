# DDL that checks or indexes rows includes those of the transactions it waited for.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item; }

session a
setup { BEGIN; }
step a_insert { INSERT INTO item VALUES (3, 10), (4, NULL); }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_index { CREATE INDEX ON item (value); }
step b_unique { CREATE UNIQUE INDEX ON item (value); }
step b_not_null { ALTER TABLE item ALTER COLUMN value SET NOT NULL; }
step b_truncate { TRUNCATE item; }

session observer
step show { SELECT * FROM item WHERE value = 10 ORDER BY id; }

permutation a_insert b_index a_commit show
permutation a_insert b_unique a_commit show
permutation a_insert b_not_null a_commit show
permutation a_insert b_truncate a_commit show
permutation a_insert b_unique a_rollback show
