import type { Key } from '../engine/bytes.ts';
import type { Environment } from '../engine/environment.ts';
import type { LockInfo } from './api.ts';
import { DeadlockError, LockTimeoutError } from './errors.ts';
import type { Wait } from './task.ts';

const writerLockPrefix = '\x02';

/**
 * An insert waits for a key's writer but not for its lockers, so that wait has a row lock of its
 * own. It is entered on the writer's behalf, and goes when the write is committed or undone.
 */
export function writerLock(key: Key): Key {
  return writerLockPrefix + key;
}

export function isWriterLock(name: Key): boolean {
  return name.startsWith(writerLockPrefix);
}

/** Shows a writer's lock as a lock on the key that it is about. */
export function forDisplay<Lock extends Pick<LockInfo, 'space' | 'name'>>(lock: Lock): Lock {
  if (lock.space !== 'row' || !isWriterLock(lock.name)) return lock;
  return { ...lock, name: lock.name.slice(writerLockPrefix.length) };
}

/** Ends a wait in the lock table with `LockTimeoutError` after `timeoutMs`, unless that is zero. */
export function lockWait(environment: Environment, queued: Wait, timeoutMs: number): Wait {
  return (wake) => {
    const timeOut = (): void => {
      wake(new LockTimeoutError());
      abandon?.();
    };
    const cancelTimer = timeoutMs > 0 ? environment.setTimer(timeoutMs, timeOut) : undefined;
    const abandon = queued((error) => {
      cancelTimer?.();
      wake(error instanceof DeadlockError ? new DeadlockError(error.cycle.map(forDisplay)) : error);
    });
    return () => {
      cancelTimer?.();
      abandon?.();
    };
  };
}
