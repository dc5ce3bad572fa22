# Rows enter and leave partial and expression keys by updates of other columns.

setup
{
  CREATE TABLE login (id int PRIMARY KEY, name text, active bool, team int, size int GENERATED ALWAYS AS (length(name)) STORED);
  CREATE UNIQUE INDEX one_active ON login (lower(name)) WHERE active;
  CREATE UNIQUE INDEX one_teamless ON login (team) NULLS NOT DISTINCT;
  INSERT INTO login VALUES (1, 'Ash', true, 1), (2, 'ASH', false, 2);
}
teardown { DROP TABLE login; }

session a
setup { BEGIN; }
step retire { UPDATE login SET active = false WHERE id = 1; }
step respell { UPDATE login SET name = 'aSh' WHERE id = 1; }
step rename { UPDATE login SET name = 'Birch' WHERE id = 2; }
step leave_team { UPDATE login SET team = NULL WHERE id = 1; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session b
step revive { UPDATE login SET active = true WHERE id = 2; }
step upsert { INSERT INTO login VALUES (3, 'ash', true, 3) ON CONFLICT (lower(name)) WHERE active DO UPDATE SET team = 9; }
step teamless { INSERT INTO login VALUES (4, 'elm', false, NULL); }
step share { SELECT id FROM login WHERE id = 1 FOR KEY SHARE; }
teardown { SELECT * FROM login ORDER BY id; }

permutation retire revive commit
permutation retire revive rollback
permutation respell revive commit
permutation rename revive commit
permutation retire upsert commit
permutation retire upsert rollback
permutation respell upsert commit
permutation leave_team teamless commit
permutation leave_team teamless rollback
permutation retire share commit
permutation leave_team share commit
