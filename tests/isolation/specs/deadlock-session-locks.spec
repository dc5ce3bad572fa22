# The victim keeps its session locks, so the other waits on until they are given back.

session a
step a_first { SELECT pg_advisory_lock(1); }
step a_second { SELECT pg_advisory_lock(2); }
step a_unlock { SELECT pg_advisory_unlock_all(); }

session b
step b_first { SELECT pg_advisory_lock(2); }
step b_second { SELECT pg_advisory_lock(1); }
step b_unlock { SELECT pg_advisory_unlock_all(); }

permutation a_first b_first a_second b_second b_unlock a_unlock
