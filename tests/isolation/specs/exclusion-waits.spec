# A row that may conflict with one that is being written or deleted waits for the outcome.
setup
{
  CREATE TABLE slots (id int PRIMARY KEY, during int4range, EXCLUDE USING gist (during WITH &&));
  INSERT INTO slots VALUES (1, '[0,10)');
}
teardown { DROP TABLE slots; }

session first
setup { BEGIN; }
step add { INSERT INTO slots VALUES (2, '[10,20)'); }
step remove { DELETE FROM slots WHERE id = 1; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session second
step over_new { INSERT INTO slots VALUES (3, '[15,16)'); }
step over_old { INSERT INTO slots VALUES (3, '[5,6)'); }
step skip { INSERT INTO slots VALUES (3, '[15,16)') ON CONFLICT DO NOTHING; }
step show { SELECT * FROM slots ORDER BY id; }

permutation add over_new commit show
permutation add over_new rollback show
permutation add skip commit show
permutation remove over_old commit show
permutation remove over_old rollback show
