# Rows are sorted, then locked, then counted towards LIMIT.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_richest { UPDATE account SET balance = 900 WHERE id = 1; }
step a_delete { DELETE FROM account WHERE id = 1; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_sorted { SELECT * FROM account ORDER BY balance FOR UPDATE; }
step b_first { SELECT * FROM account WHERE balance < 500 ORDER BY id LIMIT 1 FOR UPDATE; }
step b_poorest { SELECT * FROM account WHERE balance < 500 ORDER BY balance LIMIT 1 FOR UPDATE; }
step b_second { SELECT * FROM account ORDER BY id OFFSET 1 LIMIT 1 FOR UPDATE; }
step b_last { SELECT * FROM account ORDER BY id DESC LIMIT 1 FOR UPDATE; }
step b_sorted_outside { SELECT * FROM (SELECT * FROM account FOR UPDATE) AS locked ORDER BY balance; }
step b_commit { COMMIT; }

session c
step c_free { SELECT id FROM account ORDER BY id FOR UPDATE SKIP LOCKED; }

permutation a_richest b_sorted a_commit c_free b_commit
permutation a_richest b_first a_commit c_free b_commit
permutation a_richest b_poorest a_commit c_free b_commit
permutation a_richest b_second a_commit c_free b_commit
permutation a_richest b_last a_commit c_free b_commit
permutation a_richest b_sorted_outside a_commit c_free b_commit
permutation a_delete b_sorted a_commit c_free b_commit
permutation a_delete b_first a_commit c_free b_commit
permutation a_delete b_poorest a_commit c_free b_commit
permutation a_delete b_second a_commit c_free b_commit
permutation a_delete b_last a_commit c_free b_commit
permutation a_delete b_sorted_outside a_commit c_free b_commit
