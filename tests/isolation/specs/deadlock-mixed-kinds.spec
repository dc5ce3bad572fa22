# Row, table and advisory locks and waits on unique keys all meet in one graph.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
  CREATE TABLE item (id int PRIMARY KEY, value int);
  INSERT INTO item VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE account, item; }

session a
setup { BEGIN; }
step a_row { UPDATE account SET balance = 1 WHERE id = 1; }
step a_table { LOCK TABLE item; }
step a_advisory { SELECT pg_advisory_xact_lock(1); }
step a_key { INSERT INTO account VALUES (4, 'a', 0); }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_row { UPDATE account SET balance = 2 WHERE id = 1; }
step b_table { SELECT count(*) FROM item; }
step b_advisory { SELECT pg_advisory_xact_lock(1); }
step b_key { INSERT INTO account VALUES (4, 'b', 0); }
step b_commit { COMMIT; }

permutation a_row b_table a_table b_row a_commit b_commit
permutation a_table b_advisory a_advisory b_table a_commit b_commit
permutation a_advisory b_key a_key b_advisory a_commit b_commit
permutation a_key b_row a_row b_key a_commit b_commit
