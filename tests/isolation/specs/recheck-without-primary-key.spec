# Rows of a table without a key keep their identity, even when they are equal.

setup
{
  CREATE TABLE tally (n int);
  INSERT INTO tally VALUES (1), (1), (2);
}
teardown { DROP TABLE tally; }

session a
setup { BEGIN; }
step a_update { UPDATE tally SET n = n + 10 WHERE n = 1; }
step a_replace { DELETE FROM tally WHERE n = 1; INSERT INTO tally VALUES (1); }
step a_commit { COMMIT; }

session b
step b_update { UPDATE tally SET n = n + 100; }

session observer
step show { SELECT * FROM tally ORDER BY n; }

permutation a_update b_update a_commit show
permutation a_replace b_update a_commit show
