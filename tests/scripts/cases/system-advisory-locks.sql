-- Advisory locks are counted, and last for the session or the transaction.
\set ECHO queries
\set VERBOSITY default
\set held 'SELECT classid, objid, objsubid, mode, granted FROM pg_locks WHERE locktype = ''advisory'' AND pid = pg_backend_pid() ORDER BY 1, 2, 3, 4'
SELECT pg_advisory_lock(1), pg_advisory_lock(1), pg_advisory_lock(0, 1), pg_advisory_lock_shared(-2), pg_try_advisory_lock(-1, 2), pg_try_advisory_lock_shared(9223372036854775807);
:held;
SELECT pg_advisory_unlock(1), pg_advisory_unlock(1), pg_advisory_unlock(1);
SELECT pg_advisory_unlock(-2), pg_advisory_unlock_shared(-2), pg_advisory_unlock_shared(0, 1);
BEGIN;
SELECT pg_advisory_xact_lock(5), pg_advisory_xact_lock_shared(5, 5), pg_try_advisory_xact_lock(6), pg_advisory_lock(7);
SAVEPOINT s;
SELECT pg_try_advisory_xact_lock_shared(8), pg_advisory_lock(9);
ROLLBACK TO s;
SELECT pg_advisory_unlock(5);
:held;
SELECT pg_advisory_unlock_all();
:held;
SELECT pg_advisory_lock(10);
ROLLBACK;
:held;
SELECT pg_advisory_lock(NULL), pg_try_advisory_lock(NULL, 1);
