# The parts of one statement meet another transaction's changes, and then each other's.

setup
{
  CREATE TABLE stock (id int PRIMARY KEY, amount int);
  CREATE TABLE archive (id int PRIMARY KEY, amount int);
  INSERT INTO stock VALUES (1, 10), (2, 20);
}
teardown { DROP TABLE stock, archive; }

session a
setup { BEGIN; }
step change { UPDATE stock SET amount = amount + 5 WHERE id = 1; }
step change_both { UPDATE stock SET amount = amount + 5; }
step remove { DELETE FROM stock WHERE id = 1; }
step commit { COMMIT; }

session b
step move { WITH gone AS (DELETE FROM stock WHERE amount < 18 RETURNING *) INSERT INTO archive SELECT * FROM gone RETURNING *; }
step twice { WITH first AS (UPDATE stock SET amount = amount * 2 WHERE id = 1 RETURNING id) UPDATE stock SET amount = 0 WHERE (SELECT count(*) FROM first) >= 0 RETURNING *; }
step lock_written { WITH first AS (UPDATE stock SET amount = amount * 2 WHERE id = 1 RETURNING id) SELECT * FROM stock WHERE (SELECT count(*) FROM first) >= 0 ORDER BY id FOR UPDATE; }
step update_or_insert { WITH old AS (UPDATE stock SET amount = amount + 1 WHERE id = 1 RETURNING id) INSERT INTO stock SELECT 1, 0 WHERE NOT EXISTS (SELECT FROM old); }
step self_join { UPDATE stock s SET amount = s.amount + o.amount FROM stock o WHERE o.id = s.id RETURNING s.id, s.amount, o.amount AS was; }
step repeated_partner { UPDATE stock SET amount = amount + 1 FROM (VALUES (1), (1)) v (id) WHERE v.id = stock.id RETURNING amount; }
step lock_twice { SELECT * FROM stock x JOIN stock y USING (id) ORDER BY id FOR UPDATE OF y; }
step copy_locked { INSERT INTO archive SELECT * FROM stock ORDER BY id FOR SHARE RETURNING *; }
step several_columns { UPDATE stock SET (id, amount) = (SELECT stock.id, stock.amount + sum(amount) FROM stock o) RETURNING *; }
teardown { SELECT * FROM stock ORDER BY id; }

permutation change move commit
permutation remove move commit
permutation change twice commit
permutation change_both lock_written commit
permutation remove update_or_insert commit
permutation change_both self_join commit
permutation change repeated_partner commit
permutation change lock_twice commit
permutation change copy_locked commit
permutation change_both several_columns commit
