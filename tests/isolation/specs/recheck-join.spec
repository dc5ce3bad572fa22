# A recheck joins the newest version of the locked row to the same rows of the other tables.

setup
{
  CREATE TABLE account (id int PRIMARY KEY, owner text, balance int NOT NULL);
  INSERT INTO account VALUES (1, 'ash', 100), (2, 'birch', 200), (3, 'cedar', 300);
  CREATE TABLE bonus (owner text PRIMARY KEY, amount int);
  INSERT INTO bonus VALUES ('ash', 5), ('birch', 7), ('dogwood', 9);
}
teardown { DROP TABLE bonus, account; }

session a
setup { BEGIN; }
step a_deposit { UPDATE account SET balance = balance + 1000 WHERE id = 1; }
step a_rename { UPDATE account SET owner = 'dogwood' WHERE id = 1; }
step a_raise { UPDATE bonus SET amount = 50 WHERE owner = 'ash'; }
step a_commit { COMMIT; }

session b
step b_update_from { UPDATE account SET balance = balance + amount FROM bonus WHERE bonus.owner = account.owner AND id = 1 RETURNING id, balance, amount; }
step b_delete_using { DELETE FROM account USING bonus WHERE bonus.owner = account.owner AND amount = 5 RETURNING id, balance; }
step b_lock_both { SELECT id, balance, amount FROM account JOIN bonus USING (owner) ORDER BY id FOR UPDATE; }
step b_lock_one { SELECT id, balance, amount FROM account JOIN bonus USING (owner) ORDER BY id FOR UPDATE OF account; }
step b_lock_outer { SELECT id, balance, amount FROM account LEFT JOIN bonus USING (owner) WHERE id = 1 FOR UPDATE OF account; }
step b_update_values { UPDATE account SET balance = balance + v.amount FROM (VALUES (1, 3), (2, 4)) AS v (id, amount) WHERE v.id = account.id; }
step b_self_join { UPDATE account SET balance = account.balance + old.balance FROM account AS old WHERE old.id = account.id AND account.id = 1 RETURNING account.balance, old.balance; }

session observer
step show { SELECT * FROM account ORDER BY id; }

permutation a_deposit a_raise b_update_from a_commit
permutation a_deposit a_raise b_delete_using a_commit
permutation a_deposit a_raise b_lock_both a_commit
permutation a_deposit a_raise b_lock_one a_commit
permutation a_deposit a_raise b_self_join a_commit
permutation a_rename b_update_from a_commit
permutation a_rename b_delete_using a_commit
permutation a_rename b_lock_both a_commit
permutation a_deposit b_lock_outer a_commit
permutation a_deposit b_update_values a_commit show
permutation a_raise b_lock_both a_commit
permutation a_raise b_lock_one a_commit
