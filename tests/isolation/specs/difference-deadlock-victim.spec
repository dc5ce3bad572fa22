# Intended difference: the victim may be another member of the cycle. PostgreSQL aborts the first
# waiter whose deadlock_timeout runs out after the cycle has formed, here a. Latchkey has no such
# timer and aborts the one that closes the cycle, here b.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_first { UPDATE account SET balance = 1 WHERE id = 1; }
step a_second { UPDATE account SET balance = 1 WHERE id = 2; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_first { UPDATE account SET balance = 2 WHERE id = 2; }
step b_second { UPDATE account SET balance = 2 WHERE id = 1; }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_first b_first a_second b_second a_commit b_commit show
