# EXISTS and IN among a statement's conditions are joins, so a changed row is tried again only with
# the partner that it had. Under OR, or with an aggregate, the subquery is run again instead.

setup
{
  CREATE TABLE parcel (id int PRIMARY KEY, depot int, weight int);
  CREATE TABLE depot (id int8 PRIMARY KEY, capacity int);
  CREATE TABLE licence (depot int, kind text);
  INSERT INTO parcel VALUES (1, 1, 5), (2, 9, 5);
  INSERT INTO depot VALUES (1, 10), (2, 100), (3, 1);
  INSERT INTO licence VALUES (1, 'road'), (2, 'road');
  CREATE VIEW housed AS SELECT * FROM parcel WHERE EXISTS (SELECT FROM depot WHERE depot.id = parcel.depot);
}
teardown { DROP VIEW housed; DROP TABLE parcel, depot, licence; }

session a
setup { BEGIN; }
step move { UPDATE parcel SET depot = 2; }
step load { UPDATE parcel SET weight = 8; }
step overload { UPDATE parcel SET weight = 50; }
step commit { COMMIT; }

session b
step exists { UPDATE parcel SET id = id + 10 WHERE EXISTS (SELECT FROM depot d WHERE d.id = parcel.depot AND d.capacity > weight) RETURNING *; }
step exists_join { DELETE FROM parcel p WHERE EXISTS (SELECT 1 FROM depot d JOIN licence l ON l.depot = d.id WHERE l.depot = p.depot LIMIT 1) RETURNING *; }
step exists_lock { SELECT * FROM parcel p WHERE EXISTS (SELECT FROM depot d WHERE d.id = p.depot) FOR UPDATE; }
step exists_view { UPDATE housed SET weight = 0 RETURNING *; }
step not_exists { DELETE FROM parcel p WHERE NOT EXISTS (SELECT FROM depot d WHERE d.id = p.depot) RETURNING *; }
step in { UPDATE parcel SET weight = 0 WHERE depot IN (SELECT id FROM depot) RETURNING *; }
step in_row { UPDATE parcel SET weight = 0 WHERE (depot, 'road') IN (SELECT * FROM licence) RETURNING *; }
step in_locked { UPDATE parcel SET weight = 0 WHERE depot IN (SELECT id FROM depot LIMIT 2 FOR SHARE) RETURNING *; }
step any { UPDATE parcel SET weight = 0 WHERE weight < ANY (SELECT capacity FROM depot WHERE id = 1) RETURNING *; }
step not_in { DELETE FROM parcel WHERE depot NOT IN (SELECT id FROM depot) RETURNING *; }
step under_or { UPDATE parcel SET weight = 0 WHERE id < 0 OR EXISTS (SELECT FROM depot d WHERE d.id = parcel.depot) RETURNING *; }
step aggregated { UPDATE parcel SET weight = 0 WHERE EXISTS (SELECT max(id) FROM depot d WHERE d.id = parcel.depot HAVING count(*) > 0) RETURNING *; }
step correlated_in { UPDATE parcel SET weight = 0 WHERE depot IN (SELECT id FROM depot WHERE capacity > weight) RETURNING *; }

permutation move exists commit
permutation load exists commit
permutation overload exists commit
permutation move exists_join commit
permutation load exists_join commit
permutation move exists_lock commit
permutation move exists_view commit
permutation move not_exists commit
permutation move in commit
permutation load in commit
permutation move in_row commit
permutation move in_locked commit
permutation load in_locked commit
permutation load any commit
permutation overload any commit
permutation move not_in commit
permutation move under_or commit
permutation move aggregated commit
permutation move correlated_in commit
