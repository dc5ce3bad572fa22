# Two sharers that both upgrade wait for each other.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
setup { BEGIN; }
step a_share_row { SELECT id FROM account WHERE id = 1 FOR SHARE; }
step a_share_advisory { SELECT pg_advisory_xact_lock_shared(1); }
step a_share_table { LOCK TABLE account IN SHARE MODE; }
step a_update { UPDATE account SET balance = 1 WHERE id = 1; }
step a_advisory { SELECT pg_advisory_xact_lock(1); }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_share_row { SELECT id FROM account WHERE id = 1 FOR SHARE; }
step b_share_advisory { SELECT pg_advisory_xact_lock_shared(1); }
step b_share_table { LOCK TABLE account IN SHARE MODE; }
step b_update { UPDATE account SET balance = 2 WHERE id = 1; }
step b_advisory { SELECT pg_advisory_xact_lock(1); }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_share_row b_share_row a_update b_update a_commit b_commit show
permutation a_share_table b_share_table a_update b_update a_commit b_commit show
permutation a_share_advisory b_share_advisory a_advisory b_advisory a_commit b_commit
