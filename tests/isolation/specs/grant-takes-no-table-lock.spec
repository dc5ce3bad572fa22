# GRANT and REVOKE neither wait for those who lock a table nor hold them up.

setup { CREATE TABLE ledger (id int PRIMARY KEY, n int); }
teardown { DROP TABLE ledger; }

session a
setup { BEGIN; }
step lock { LOCK TABLE ledger; }
step index { CREATE INDEX ON ledger (n); }
step analyze { ANALYZE ledger; }
step write { INSERT INTO ledger VALUES (1, 1); }
step a_commit { COMMIT; }

session b
setup { BEGIN; }
step grant { GRANT SELECT ON ledger TO PUBLIC; }
step b_commit { COMMIT; }
teardown { SELECT has_table_privilege('public', 'ledger', 'SELECT') AS granted, (SELECT count(*) FROM pg_indexes WHERE tablename = 'ledger') AS indexes; }

permutation lock grant b_commit a_commit
permutation grant lock a_commit b_commit
permutation index grant b_commit a_commit
permutation analyze grant b_commit a_commit
permutation write grant a_commit b_commit
