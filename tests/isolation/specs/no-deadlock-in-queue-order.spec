# A cycle that exists only through queue order is undone by letting a waiter pass.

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
step a_read_item { SELECT count(*) FROM item; }
step a_read_account { SELECT count(*) FROM account; }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step b_lock_item { LOCK TABLE item; }
step b_commit { COMMIT; }

session c
setup { BEGIN; }
step c_lock_account { LOCK TABLE account; }
step c_read_item { SELECT count(*) FROM item; }
step c_commit { COMMIT; }

permutation a_read_item c_lock_account b_lock_item a_read_account c_read_item c_commit a_commit
  b_commit
permutation a_read_item c_lock_account b_lock_item c_read_item a_read_account c_commit a_commit
  b_commit
