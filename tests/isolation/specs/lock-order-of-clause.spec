# The tables of a join are locked in the order in which the clauses name them, each in its own way.

setup
{
  CREATE TABLE buyer (id int PRIMARY KEY);
  CREATE TABLE seller (id int PRIMARY KEY);
  INSERT INTO buyer VALUES (1);
  INSERT INTO seller VALUES (1);
}
teardown { DROP TABLE buyer, seller; }

session a
setup { BEGIN; }
step hold { SELECT FROM seller FOR UPDATE; }
step commit { COMMIT; }

session b
step as_listed { SELECT * FROM buyer, seller FOR UPDATE; }
step as_named { SELECT * FROM buyer, seller FOR UPDATE OF seller, buyer; }
step mixed { SELECT * FROM buyer, seller FOR SHARE FOR UPDATE OF seller SKIP LOCKED; }

session c
step free { SELECT * FROM buyer FOR UPDATE SKIP LOCKED; }

permutation hold as_listed free commit
permutation hold as_named free commit
permutation hold mixed commit
