/** Functions that look at, or stop, other sessions. A session's id stands in for a process id. */
import type { Task } from '../../../txn/task.ts';
import { SqlError } from '../../errors.ts';
import type { Execution } from '../../executor/execution.ts';
import type { Session } from '../../session/session.ts';
import { requireMaySignal, signalSession } from '../../session/signals.ts';
import { SqlArray } from '../../types/array-value.ts';
import { boolType, int4Type, int8Type } from '../../types/builtin.ts';
import type { Int8 } from '../../types/integer.ts';
import { arrayOf } from '../../types/registry.ts';
import { defineBlocking } from '../define.ts';
import { nap } from './sleep.ts';

const pollMs = 5;

function* blockersOf({ session }: Execution, id: number): Task<number[]> {
  const { coordinator } = session.server;
  const { cluster } = coordinator;
  const all = cluster ? yield* cluster.locks.blockers(id) : coordinator.blockers(id);
  return all.filter((blocker) => blocker > 0);
}

defineBlocking('pg_blocking_pids', [int4Type], arrayOf(int4Type), function* (execution, id) {
  return SqlArray.of(yield* blockersOf(execution, id));
});

defineBlocking(
  'pg_isolation_test_session_is_blocked',
  [int4Type, arrayOf(int4Type)],
  boolType,
  function* (execution, id, candidates) {
    return (yield* blockersOf(execution, id)).some((other) => candidates.elements.includes(other));
  },
);

function warn(session: Session, message: string): false {
  session.notice({ severity: 'WARNING', code: '01000', message });
  return false;
}

function* signal(session: Session, id: number, action: 'cancel' | 'terminate'): Task<boolean> {
  const loginId = yield* signalSession(session.server, id, 'probe');
  if (loginId) requireMaySignal(session, loginId, action);
  if (!loginId || !(yield* signalSession(session.server, id, action))) {
    return warn(session, `PID ${id} is not a PostgreSQL backend process`);
  }
  // A session notices a signal when it waits.
  if (id === session.id) yield* nap(0);
  return true;
}

function* terminate({ session }: Execution, id: number, timeoutMs: Int8 = 0): Task<boolean> {
  if (timeoutMs < 0) throw new SqlError('22003', '"timeout" must not be negative');
  if (!(yield* signal(session, id, 'terminate'))) return false;
  const end = performance.now() + Number(timeoutMs);
  while (timeoutMs > 0 && (yield* signalSession(session.server, id, 'probe'))) {
    if (performance.now() >= end) {
      const unit = timeoutMs === 1 ? 'millisecond' : 'milliseconds';
      return warn(session, `backend with PID ${id} did not terminate within ${timeoutMs} ${unit}`);
    }
    yield* nap(pollMs);
  }
  return true;
}

defineBlocking('pg_cancel_backend', [int4Type], boolType, ({ session }, id) =>
  signal(session, id, 'cancel'),
);
defineBlocking('pg_terminate_backend', [int4Type], boolType, terminate);
defineBlocking('pg_terminate_backend', [int4Type, int8Type], boolType, terminate);
