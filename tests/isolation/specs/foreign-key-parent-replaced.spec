# A check holds on to the parent row that it found, and not to that row's key.

setup
{
  CREATE TABLE team (id int PRIMARY KEY, code text UNIQUE, wins int);
  CREATE TABLE player (team int REFERENCES team, code text REFERENCES team (code));
  INSERT INTO team VALUES (1, 'red', 0);
}
teardown { DROP TABLE player, team; }

session a
setup { BEGIN; }
step replace { DELETE FROM team; INSERT INTO team VALUES (1, 'red', 9); }
step recode { UPDATE team SET code = 'blue'; }
step renumber { UPDATE team SET id = 2; }
step win { UPDATE team SET wins = 1; }
step a_commit { COMMIT; }

session b
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM player; }
step by_id { INSERT INTO player (team) VALUES (1); }
step by_code { INSERT INTO player (code) VALUES ('red'); }
step b_commit { COMMIT; }

permutation replace by_id a_commit
permutation replace by_code a_commit
permutation replace a_commit by_id by_code
permutation recode by_id a_commit
permutation renumber by_code a_commit
permutation snapshot replace a_commit by_id b_commit
permutation snapshot recode a_commit by_id b_commit
permutation snapshot renumber by_code a_commit b_commit
permutation snapshot win a_commit by_id by_code b_commit
