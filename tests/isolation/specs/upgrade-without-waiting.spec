# A holder goes ahead of those who wait for it only if it is prepared to wait itself.

setup { CREATE TABLE item (id int); }
teardown { DROP TABLE item; }

session a
setup { BEGIN; LOCK item IN ACCESS SHARE MODE; SELECT pg_advisory_xact_lock(1); }
step a_same { LOCK item IN ACCESS SHARE MODE NOWAIT; SELECT pg_try_advisory_xact_lock(1); }
step a_nowait { LOCK item IN ROW EXCLUSIVE MODE NOWAIT; }
step a_try { SELECT pg_try_advisory_xact_lock_shared(1); }
step a_wait { SELECT pg_advisory_xact_lock_shared(1); }
step a_end { ROLLBACK; }

session b
setup { BEGIN; }
step b_table { LOCK item; }
step b_advisory { SELECT pg_advisory_xact_lock(1); }
teardown { COMMIT; }

permutation b_table a_same a_nowait a_end
permutation b_advisory a_same a_try a_wait a_end
