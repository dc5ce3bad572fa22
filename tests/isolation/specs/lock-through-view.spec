# FOR UPDATE of a view or subquery locks only the rows that the whole query picks, and rechecks them.

setup
{
  CREATE TABLE job (id int PRIMARY KEY, state text, rank int);
  INSERT INTO job VALUES (1, 'new', 30), (2, 'new', 20), (3, 'new', 10), (4, 'done', 0);
  CREATE VIEW open_job AS SELECT id, rank FROM job WHERE state = 'new' ORDER BY rank;
}
teardown { DROP TABLE job CASCADE; }

session a
setup { BEGIN; }
step a_change { UPDATE job SET state = CASE id WHEN 1 THEN 'done' ELSE state END, rank = rank + 1 WHERE id < 3; }
step a_one { SELECT * FROM open_job WHERE id = 2 FOR UPDATE; }
step a_commit { COMMIT; }

session b
step b_view { SELECT * FROM open_job WHERE id < 3 ORDER BY id FOR UPDATE; }
step b_subquery { SELECT * FROM (SELECT * FROM open_job WHERE rank <> 21) s ORDER BY id FOR SHARE OF s; }
step b_free { SELECT id FROM job ORDER BY id FOR UPDATE SKIP LOCKED; }

permutation a_change b_view a_commit
permutation a_change b_subquery a_commit
permutation a_one b_free a_commit
