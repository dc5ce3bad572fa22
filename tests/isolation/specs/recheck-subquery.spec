# Subqueries in a rechecked statement keep the statement's snapshot.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_update { UPDATE account SET balance = balance + 1000; }
step a_commit { COMMIT; }

session b
step b_scalar { UPDATE account SET balance = balance + (SELECT sum(balance) FROM account) WHERE id = 1 RETURNING *; }
step b_correlated { UPDATE account SET balance = balance + (SELECT balance FROM account AS o WHERE o.id = account.id) WHERE id = 1 RETURNING *; }
step b_in { UPDATE account SET owner = 'poor' WHERE id IN (SELECT id FROM account WHERE balance < 150) RETURNING *; }
step b_exists { DELETE FROM account WHERE EXISTS (SELECT FROM account AS o WHERE o.balance > account.balance) RETURNING *; }
step b_locking { UPDATE account SET owner = 'poor' WHERE id IN (SELECT id FROM account WHERE balance < 150 FOR UPDATE) RETURNING *; }
step b_with { WITH old AS (SELECT id, balance FROM account WHERE id = 1 FOR UPDATE) UPDATE account SET balance = old.balance + 1 FROM old WHERE old.id = account.id RETURNING account.*; }

permutation a_update b_scalar a_commit
permutation a_update b_correlated a_commit
permutation a_update b_in a_commit
permutation a_update b_exists a_commit
permutation a_update b_locking a_commit
permutation a_update b_with a_commit
