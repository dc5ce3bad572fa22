# A snapshot that is older than an index, a primary key, a rewrite or a TRUNCATE.

setup
{
  CREATE TABLE item (id int, price int);
  INSERT INTO item VALUES (2, 20), (1, 10);
}
teardown { DROP TABLE item; }

session reader
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step snapshot { SELECT 1 AS taken; }
step by_id { SELECT * FROM item WHERE id = 1; }
step by_price { SELECT * FROM item WHERE price >= 10 ORDER BY price; }
step finish { COMMIT; }

session writer
step change { UPDATE item SET price = 11 WHERE id = 1; INSERT INTO item VALUES (3, 30); }
step index { CREATE INDEX ON item (price); }
step add_key { ALTER TABLE item ADD PRIMARY KEY (id); }
step drop_key { ALTER TABLE item DROP CONSTRAINT item_pkey; }
step add_column { ALTER TABLE item ADD tier int DEFAULT 3; }
step retype { ALTER TABLE item ALTER price TYPE numeric; }
step refill { TRUNCATE item; INSERT INTO item VALUES (1, 99); }
step replace { DROP TABLE item; CREATE TABLE item AS SELECT 1 AS id, 77 AS price; }

permutation snapshot change index by_price finish by_price
permutation index snapshot change add_key by_id by_price finish by_id
permutation add_key snapshot change drop_key add_column by_id finish by_id
permutation snapshot change retype by_id by_price finish by_price
permutation snapshot refill by_id finish by_id
permutation snapshot replace by_id finish by_id
