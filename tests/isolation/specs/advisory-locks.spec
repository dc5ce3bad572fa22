# Session locks are counted and outlive transactions; transaction locks end with theirs.

session a
step a_begin { BEGIN; }
step a_lock { SELECT pg_advisory_lock(1); }
step a_lock_shared { SELECT pg_advisory_lock_shared(1); }
step a_lock_pair { SELECT pg_advisory_lock(0, 1); }
step a_xact { SELECT pg_advisory_xact_lock(1); }
step a_xact_shared { SELECT pg_advisory_xact_lock_shared(1); }
step a_unlock { SELECT pg_advisory_unlock(1); }
step a_unlock_shared { SELECT pg_advisory_unlock_shared(1); }
step a_unlock_all { SELECT pg_advisory_unlock_all(); }
step a_rollback { ROLLBACK; }
step a_commit { COMMIT; }

session b
step b_wait { SELECT pg_advisory_xact_lock(1); }
step b_wait_shared { SELECT pg_advisory_xact_lock_shared(1); }
step b_unlock { SELECT pg_advisory_unlock(1); }

session c
step c_try { SELECT pg_try_advisory_xact_lock_shared(1) AS shared, pg_try_advisory_xact_lock(1) AS exclusive; }

permutation a_lock a_lock b_wait a_unlock a_unlock a_unlock
permutation a_begin a_lock a_rollback b_unlock b_wait a_unlock_all
permutation a_begin a_xact a_unlock a_unlock_all b_wait a_commit
permutation a_begin a_xact a_lock a_commit c_try a_unlock c_try
permutation a_begin a_xact_shared c_try b_wait_shared b_wait a_rollback
permutation a_lock_shared b_wait c_try a_lock_shared a_unlock_shared a_unlock_shared
permutation a_lock_shared a_lock b_wait_shared a_unlock a_unlock_shared
permutation a_lock_pair c_try a_unlock_all
