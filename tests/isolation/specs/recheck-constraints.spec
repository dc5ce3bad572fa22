# Constraints and indexes see the row that is built from the newest version.

setup
{
  CREATE TABLE stock (id int PRIMARY KEY, amount int CHECK (amount >= 0), code int UNIQUE);
  INSERT INTO stock VALUES (1, 5, 10), (2, 5, 21);
}
teardown { DROP TABLE stock; }

session a
setup { BEGIN; }
step a_take { UPDATE stock SET amount = amount - 3, code = 20 WHERE id = 1; }
step a_commit { COMMIT; }

session b
step b_take { UPDATE stock SET amount = amount - 3 WHERE id = 1; }
step b_next_code { UPDATE stock SET code = code + 1 WHERE id = 1; }
step b_new_code { UPDATE stock SET code = 30 WHERE id = 1; }
step b_delete { DELETE FROM stock WHERE id = 1; }
step b_reuse_codes { INSERT INTO stock VALUES (3, 0, 10), (4, 0, 20); }

session observer
step show { SELECT * FROM stock WHERE code > 0 ORDER BY code; }

permutation a_take b_take a_commit show
permutation a_take b_next_code a_commit show
permutation a_take b_new_code a_commit b_reuse_codes show
permutation a_take b_delete a_commit b_reuse_codes show
