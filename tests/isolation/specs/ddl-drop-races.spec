# DROP waits for whoever builds on its object, and whoever comes later finds the object gone.

setup
{
  CREATE SCHEMA app;
  CREATE TABLE parent (id int PRIMARY KEY);
  CREATE SEQUENCE counter;
}
teardown
{
  SET client_min_messages = warning;
  DROP SCHEMA IF EXISTS app CASCADE;
  DROP TABLE IF EXISTS child, parent;
  DROP SEQUENCE IF EXISTS counter;
}

session a
setup { BEGIN; }
step a_create { CREATE TABLE app.note (id int); }
step a_refer { CREATE TABLE child (id int REFERENCES parent); }
step a_next { SELECT nextval('counter'); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
setup { BEGIN; }
step b_drop_schema { DROP SCHEMA app; }
step b_drop_parent { DROP TABLE parent; }
step b_replace_parent { DROP TABLE parent; CREATE TABLE parent (id text PRIMARY KEY); }
step b_restart { ALTER SEQUENCE counter RESTART WITH 50; }
step b_commit { COMMIT; }
step b_rollback { ROLLBACK; }

permutation a_create b_drop_schema a_commit b_commit
permutation a_create b_drop_schema a_rollback b_commit
permutation b_drop_schema a_create b_commit a_commit
permutation b_drop_schema a_create b_rollback a_commit
permutation a_refer b_drop_parent a_commit b_commit
permutation b_drop_parent a_refer b_commit a_commit
permutation b_replace_parent a_refer b_commit a_commit
permutation a_next b_restart a_commit b_commit
permutation b_restart a_next b_commit a_commit
permutation b_restart a_next b_rollback a_commit
