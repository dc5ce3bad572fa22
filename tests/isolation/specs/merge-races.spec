# A MERGE that waited chooses its action again, from the newest version of the target row.

setup
{
  CREATE TABLE item (id int PRIMARY KEY, stock int);
  INSERT INTO item VALUES (1, 0);
}
teardown { DROP TABLE item; }

session a
setup { BEGIN; }
step a_update { UPDATE item SET stock = 1; }
step a_move { UPDATE item SET id = 2; }
step a_delete { DELETE FROM item; }
step a_insert { INSERT INTO item VALUES (3, 0); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_merge
{
  MERGE INTO item USING (VALUES (1), (3)) AS delivery (id) ON item.id = delivery.id
  WHEN MATCHED AND stock = 0 THEN UPDATE SET stock = 10
  WHEN MATCHED THEN DELETE
  WHEN NOT MATCHED THEN INSERT VALUES (delivery.id, 20);
}
step b_show { SELECT * FROM item ORDER BY id; }
step b_rollback { ROLLBACK; }

permutation a_update b_merge a_commit b_show
permutation a_update b_merge a_rollback b_show
permutation a_move b_merge a_commit b_show
permutation a_delete b_merge a_commit b_show
permutation a_insert b_merge a_commit b_show
permutation a_update b_repeatable b_merge a_commit b_rollback
permutation a_delete b_repeatable b_merge a_commit b_rollback
