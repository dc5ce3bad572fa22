# A transaction can go on after a serialization failure or a refused lock inside a savepoint.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
}
teardown { DROP TABLE account; }

session a
step a_repeatable_read { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step a_begin { BEGIN; }
step a_update_2 { UPDATE account SET balance = balance + 1 WHERE id = 2; }
step a_update_1 { UPDATE account SET balance = balance + 1 WHERE id = 1; }
step a_nowait { SELECT id FROM account WHERE id = 1 FOR UPDATE NOWAIT; }
step a_undo { ROLLBACK TO s; }
step a_save { SAVEPOINT s; }
step a_commit { COMMIT; }

session b
step b_begin { BEGIN; }
step b_update { UPDATE account SET balance = 0 WHERE id = 1; }
step b_commit { COMMIT; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_repeatable_read a_update_2 b_update a_save a_update_1 b_update a_undo a_commit show
permutation a_begin b_begin a_update_2 b_update a_save a_nowait a_undo b_commit a_nowait a_commit
  show
