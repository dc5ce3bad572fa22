import type { Task } from '../../../txn/task.ts';
import type { Session } from '../../session/session.ts';
import { float8Type, voidType } from '../../types/builtin.ts';
import { defineBlocking } from '../define.ts';

/** Node fires a longer timer at once. */
const timerMsMax = 2 ** 31 - 1;

const sleepers = new WeakSet<Session>();

export function isSleeping(session: Session): boolean {
  return sleepers.has(session);
}

/** Can be interrupted. May end up to a millisecond early, as Node's timers do. */
export function* nap(ms: number): Task<void> {
  yield (wake) => {
    const timer = setTimeout(() => wake(), Math.min(ms, timerMsMax));
    return () => clearTimeout(timer);
  };
}

defineBlocking('pg_sleep', [float8Type], voidType, function* ({ session }, seconds) {
  const end = performance.now() + seconds * 1000;
  sleepers.add(session);
  try {
    for (let left; (left = end - performance.now()) > 0;) yield* nap(left);
  } finally {
    sleepers.delete(session);
  }
  return '';
});
