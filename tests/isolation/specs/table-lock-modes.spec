# The eight table lock modes conflict as they do in PostgreSQL.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE item; }

session a
setup { BEGIN; }
step a_access_share { LOCK TABLE item IN ACCESS SHARE MODE; }
step a_row_share { LOCK TABLE item IN ROW SHARE MODE; }
step a_row_exclusive { LOCK TABLE item IN ROW EXCLUSIVE MODE; }
step a_share_update_exclusive { LOCK TABLE item IN SHARE UPDATE EXCLUSIVE MODE; }
step a_share { LOCK TABLE item IN SHARE MODE; }
step a_share_row_exclusive { LOCK TABLE item IN SHARE ROW EXCLUSIVE MODE; }
step a_exclusive { LOCK TABLE item IN EXCLUSIVE MODE; }
step a_access_exclusive { LOCK TABLE item IN ACCESS EXCLUSIVE MODE; }
step a_commit { COMMIT; }

session b
step b_access_share { LOCK TABLE item IN ACCESS SHARE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_row_share { LOCK TABLE item IN ROW SHARE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_row_exclusive { LOCK TABLE item IN ROW EXCLUSIVE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_share_update_exclusive { LOCK TABLE item IN SHARE UPDATE EXCLUSIVE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_share { LOCK TABLE item IN SHARE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_share_row_exclusive { LOCK TABLE item IN SHARE ROW EXCLUSIVE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_exclusive { LOCK TABLE item IN EXCLUSIVE MODE NOWAIT; SELECT 'granted' AS lock; }
step b_access_exclusive { LOCK TABLE item IN ACCESS EXCLUSIVE MODE NOWAIT; SELECT 'granted' AS lock; }

permutation a_access_share b_access_share b_row_share b_row_exclusive b_share_update_exclusive
  b_share b_share_row_exclusive b_exclusive b_access_exclusive a_commit
permutation a_row_share b_access_share b_row_share b_row_exclusive b_share_update_exclusive b_share
  b_share_row_exclusive b_exclusive b_access_exclusive a_commit
permutation a_row_exclusive b_access_share b_row_share b_row_exclusive b_share_update_exclusive
  b_share b_share_row_exclusive b_exclusive b_access_exclusive a_commit
permutation a_share_update_exclusive b_access_share b_row_share b_row_exclusive
  b_share_update_exclusive b_share b_share_row_exclusive b_exclusive b_access_exclusive a_commit
permutation a_share b_access_share b_row_share b_row_exclusive b_share_update_exclusive b_share
  b_share_row_exclusive b_exclusive b_access_exclusive a_commit
permutation a_share_row_exclusive b_access_share b_row_share b_row_exclusive
  b_share_update_exclusive b_share b_share_row_exclusive b_exclusive b_access_exclusive a_commit
permutation a_exclusive b_access_share b_row_share b_row_exclusive b_share_update_exclusive b_share
  b_share_row_exclusive b_exclusive b_access_exclusive a_commit
permutation a_access_exclusive b_access_share b_row_share b_row_exclusive b_share_update_exclusive
  b_share b_share_row_exclusive b_exclusive b_access_exclusive a_commit
