# A transaction with one snapshot may take a key that another has given up since. It then sees both
# rows, by whichever index it looks, and cannot change the old one.

setup
{
  CREATE TABLE seat (id int PRIMARY KEY, guest text UNIQUE, zone int);
  CREATE INDEX ON seat (zone);
  INSERT INTO seat VALUES (1, 'ash', 1), (2, 'birch', 2);
}
teardown { DROP TABLE seat; }

session a
step delete { DELETE FROM seat WHERE id = 1; }
step move { UPDATE seat SET id = 7 WHERE id = 1; }
step rename { UPDATE seat SET guest = 'alder' WHERE id = 1; }
step come_and_go { INSERT INTO seat VALUES (3, 'elm', 3); }
step go { DELETE FROM seat WHERE id = 3; }

session b
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT guest FROM seat WHERE id = 1; }
step take_id { INSERT INTO seat VALUES (1, 'cedar', 3); }
step take_guest { INSERT INTO seat VALUES (3, 'ash', 3); }
step take_by_update { UPDATE seat SET id = 1 WHERE id = 2; }
step take_by_upsert { INSERT INTO seat VALUES (1, 'ash', 1) ON CONFLICT DO NOTHING; }
step all { SELECT * FROM seat ORDER BY id, guest; }
step by_id { SELECT guest FROM seat WHERE id = 1; }
step by_index { SELECT (SELECT array_agg(id ORDER BY id) FROM seat WHERE guest = 'ash') AS ash, (SELECT array_agg(guest) FROM seat WHERE zone = 1) AS zone; }
step change_both { UPDATE seat SET zone = 9 WHERE id = 1; }
step lock_old { SELECT * FROM seat WHERE guest = 'ash' FOR SHARE; }
step delete_new { DELETE FROM seat WHERE guest = 'cedar'; }
step save { SAVEPOINT s; }
step undo { ROLLBACK TO s; }
step commit { COMMIT; }

permutation delete take_id all by_id by_index commit all
permutation delete take_id change_both commit
permutation move take_id change_both commit
permutation delete take_id lock_old commit
permutation delete take_id delete_new all commit all
permutation delete save take_id by_id undo by_id commit
permutation delete take_by_update all commit
permutation delete take_by_upsert all by_index commit
permutation rename take_guest by_index commit by_index
permutation come_and_go go delete take_guest all commit
