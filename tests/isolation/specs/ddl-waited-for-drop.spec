# A statement that has waited for a DROP says that its object is gone.

setup { CREATE TABLE doomed (n int); CREATE FUNCTION doomed() RETURNS int RETURN 1; }
teardown { SET client_min_messages = warning; DROP TABLE IF EXISTS doomed; DROP FUNCTION IF EXISTS doomed; }

session a
setup { BEGIN; }
step drop { DROP TABLE doomed; }
step drop_function { DROP FUNCTION doomed; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session b
step analyze { ANALYZE doomed; }
step vacuum { VACUUM doomed; }
step grant { GRANT SELECT ON doomed TO PUBLIC; }
step grant_function { REVOKE ALL ON FUNCTION doomed FROM PUBLIC; }
step call { SELECT doomed(); }

permutation drop analyze commit
permutation drop vacuum commit
permutation drop grant commit
permutation drop grant rollback
permutation drop_function grant_function commit
permutation drop_function call commit call
