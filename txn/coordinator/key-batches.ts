import type { Bytes, Key } from '../../engine/bytes.ts';
import type { Timestamp } from '../api.ts';
import type { ReadPoint, Reply } from '../requests.ts';
import { again, settle } from '../router.ts';
import type { Task } from '../task.ts';
import { distribute } from './batches.ts';
import type { CoordinatedTransaction } from './transaction.ts';

/** Asks all sites at once. `timestamp` is that of the newest version among those found. */
export function* getFromSites(
  transaction: CoordinatedTransaction,
  keys: readonly Key[],
  how: ReadPoint & { readonly lock: boolean },
): Task<{ found: Map<Key, Bytes | undefined>; timestamp: Timestamp }> {
  const { branches, router, session, header: txn } = transaction;
  const found = new Map<Key, Bytes | undefined>();
  let timestamp = 0;
  for (let left = keys; left.length > 0; left = left.filter((key) => !found.has(key))) {
    yield* distribute(
      transaction,
      left,
      (key) => key,
      [],
      function* (branch, its) {
        if (how.lock) branches.beforeLocking(branch, its.length);
        const sent = router.transport.send(branch.site, 'getAll', { ...how, txn, keys: its });
        const reply = yield* settle<Reply<'getAll'>>(sent);
        if (reply === again) return false;
        branch.holdsLocks ||= how.lock;
        session.dependOnPosition(reply.position);
        timestamp = Math.max(timestamp, reply.timestamp);
        for (const [index, value] of reply.values.entries()) found.set(its[index], value);
        return true;
      },
    );
  }
  return { found, timestamp };
}
