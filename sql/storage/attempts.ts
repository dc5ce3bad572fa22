/** Ways to wait for other transactions, or to find out about them, that write nothing. */
import type { Key } from '../../engine/bytes.ts';
import type { Transaction } from '../../txn/api.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';

/** Runs `attempt` for its waits and its result, and takes back what it wrote and locked. */
export function* undone<T>(transaction: Transaction, attempt: () => Task<T>): Task<T> {
  const savepoint = transaction.savepoint();
  const result = yield* attempt();
  yield* transaction.rollbackTo(savepoint);
  transaction.release(savepoint);
  return result;
}

/** Waits for whoever has updated or deleted the row, and not for one who has only locked it. */
export function awaitWriter(transaction: Transaction, rowKey: Key): Task<unknown> {
  return undone(transaction, () => transaction.insert(rowKey, ''));
}

/** Locks a key exclusively, whether or not it has a value. False only when `wait` is false. */
export function* lockAnyKey(transaction: Transaction, key: Key, wait: boolean): Task<boolean> {
  const { kind } = yield* transaction.lockRow(key, RowLockMode.update, wait, transaction.latest);
  return kind !== 'busy';
}
