# A new check of a domain must see the values that open transactions are writing.
setup
{
  CREATE DOMAIN size AS int;
  CREATE TABLE boxes (width size);
}
teardown { DROP TABLE boxes; DROP DOMAIN size; }

session writer
step begin { BEGIN; }
step write { INSERT INTO boxes VALUES (-1); }
step commit { COMMIT; }

session owner
step constrain { ALTER DOMAIN size ADD CHECK (VALUE > 0); }

permutation begin write constrain commit
permutation begin constrain write commit
