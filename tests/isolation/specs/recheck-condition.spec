# After a wait the whole WHERE clause is tested again, also the part that an index answered. Rows
# that match only now are not picked up.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
  CREATE INDEX ON account (balance);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_leave { UPDATE account SET balance = 900 WHERE id = 1; }
step a_stay { UPDATE account SET balance = 120 WHERE id = 1; }
step a_enter { UPDATE account SET balance = 110 WHERE id = 3; }
step a_null { UPDATE account SET owner = NULL WHERE id = 1; }
step a_commit { COMMIT; }

session b
step b_range { UPDATE account SET balance = balance + 1 WHERE balance < 150 RETURNING *; }
step b_equal { DELETE FROM account WHERE balance = 100 RETURNING *; }
step b_list { SELECT * FROM account WHERE balance IN (100, 120) FOR UPDATE; }
step b_owner { UPDATE account SET balance = 0 WHERE owner < 'b' RETURNING *; }

session c
step c_by_index { SELECT * FROM account WHERE balance > 0 ORDER BY balance; }

permutation a_leave b_range a_commit c_by_index
permutation a_leave b_equal a_commit c_by_index
permutation a_leave b_list a_commit c_by_index
permutation a_stay b_range a_commit c_by_index
permutation a_stay b_equal a_commit c_by_index
permutation a_stay b_list a_commit c_by_index
permutation a_stay a_enter b_range a_commit c_by_index
permutation a_null b_owner a_commit
