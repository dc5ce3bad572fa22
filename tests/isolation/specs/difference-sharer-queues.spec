# Intended difference: a new sharer queues behind a waiting writer. PostgreSQL lets it pass, so a
# stream of sharers can starve the writer there.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_share { SELECT balance FROM account WHERE id = 1 FOR SHARE; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_update { UPDATE account SET balance = 0 WHERE id = 1; }
step b_commit { COMMIT; }

session c
setup { BEGIN; }
step c_share { SELECT balance FROM account WHERE id = 1 FOR SHARE; COMMIT; }

permutation a_share b_update c_share a_commit b_commit
