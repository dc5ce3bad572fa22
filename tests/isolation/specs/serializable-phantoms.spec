# SERIALIZABLE protects what a read did not find, whichever way the read went.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
  CREATE INDEX ON item (value);
}
teardown { DROP TABLE item; }

session a
step a_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_missing_key { SELECT * FROM item WHERE id = 4; }
step a_key_range { SELECT * FROM item WHERE id > 2; }
step a_missing_value { SELECT * FROM item WHERE value = 40; }
step a_value_range { SELECT * FROM item WHERE value BETWEEN 25 AND 45; }
step a_last { SELECT * FROM item ORDER BY id DESC LIMIT 1; }
step a_max { SELECT max(value) FROM item; }
step a_exists { SELECT EXISTS (SELECT FROM item WHERE value = 40); }
step a_join { SELECT item.id FROM (VALUES (4)) AS wanted (id) LEFT JOIN item USING (id); }
step a_update_none { UPDATE item SET value = 0 WHERE id = 4; }
step a_delete_none { DELETE FROM item WHERE value = 40; }
step a_insert { INSERT INTO item VALUES (3, 30); }
step a_commit { COMMIT; }

session b
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_work { SELECT * FROM item WHERE id = 3; INSERT INTO item VALUES (4, 40); }
step b_commit { COMMIT; }

permutation a_serializable b_serializable a_missing_key b_work a_insert b_commit a_commit
permutation a_serializable b_serializable a_key_range b_work a_insert b_commit a_commit
permutation a_serializable b_serializable a_missing_value b_work a_insert b_commit a_commit
permutation a_serializable b_serializable a_value_range b_work a_insert b_commit a_commit
permutation a_serializable b_serializable a_last b_work a_insert b_commit a_commit
permutation a_serializable b_serializable a_max b_work a_insert b_commit a_commit
permutation a_serializable b_serializable a_exists b_work a_insert b_commit a_commit
permutation a_serializable b_serializable a_join b_work a_insert b_commit a_commit
permutation a_serializable b_serializable a_update_none b_work a_insert b_commit a_commit
permutation a_serializable b_serializable a_delete_none b_work a_insert b_commit a_commit
