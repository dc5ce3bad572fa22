# An update that leaves a foreign key alone does not lock the parent, unless the transaction has
# written the row before.

setup
{
  CREATE TABLE cart (id int PRIMARY KEY);
  CREATE TABLE line (id int PRIMARY KEY, cart int REFERENCES cart, amount int);
  INSERT INTO cart VALUES (1);
  INSERT INTO line VALUES (1, 1, 0);
}
teardown { DROP TABLE line, cart; }

session a
setup { BEGIN; }
step update { UPDATE line SET amount = amount + 1; }
step upsert { INSERT INTO line VALUES (1) ON CONFLICT (id) DO UPDATE SET amount = 9; }
step commit { COMMIT; }

session b
step lock { SELECT * FROM cart FOR UPDATE; }

permutation update lock commit
permutation update update lock commit
permutation update upsert lock commit
