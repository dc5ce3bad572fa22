# Each kind of statement takes the table lock that PostgreSQL takes.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item; }

session a
setup { BEGIN; }
step a_select { SELECT FROM item WHERE false; }
step a_for_update { SELECT FROM item WHERE false FOR UPDATE; }
step a_insert { INSERT INTO item VALUES (3, 30); }
step a_update { UPDATE item SET value = 0 WHERE false; }
step a_delete { DELETE FROM item WHERE false; }
step a_analyze { ANALYZE item; }
step a_index { CREATE INDEX ON item (value); }
step a_alter { ALTER TABLE item ADD COLUMN note text; }
step a_truncate { TRUNCATE item; }
step a_rollback { ROLLBACK; }

session b
step b_access_share { LOCK TABLE item IN ACCESS SHARE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_row_share { LOCK TABLE item IN ROW SHARE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_row_exclusive { LOCK TABLE item IN ROW EXCLUSIVE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_share_update_exclusive { LOCK TABLE item IN SHARE UPDATE EXCLUSIVE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_share { LOCK TABLE item IN SHARE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_exclusive { LOCK TABLE item IN EXCLUSIVE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_access_exclusive { LOCK TABLE item IN ACCESS EXCLUSIVE MODE NOWAIT; SELECT 'granted' AS lock; }

permutation a_select b_exclusive b_access_exclusive a_rollback
permutation a_for_update b_share b_exclusive a_rollback
permutation a_insert b_share_update_exclusive b_share a_rollback
permutation a_update b_share_update_exclusive b_share a_rollback
permutation a_delete b_share_update_exclusive b_share a_rollback
permutation a_analyze b_row_exclusive b_share_update_exclusive a_rollback
permutation a_index b_row_share b_share b_row_exclusive a_rollback
permutation a_alter b_access_share a_rollback
permutation a_truncate b_access_share a_rollback
