/** Requests that carry many keys. Each site gets its share, and all of them at the same time. */
import { spanContains, type Key, type Span } from '../../engine/bytes.ts';
import type { Timestamp } from '../api.ts';
import { andThen } from '../eager.ts';
import type { RowLockMode } from '../lock-modes.ts';
import type { KeyWrite, ReadPoint, Request } from '../requests.ts';
import { again, settle } from '../router.ts';
import type { Task } from '../task.ts';
import { together } from '../waits.ts';
import type { Branch } from './branches.ts';
import type { CoordinatedTransaction } from './transaction.ts';

function share<Item>(
  { branches }: CoordinatedTransaction,
  items: readonly Item[],
  keyOf: (item: Item) => Key,
): Map<Branch, Item[]> {
  const shares = new Map<Branch, Item[]>();
  let branch: Branch | undefined;
  let current: Item[] = [];
  for (const item of items) {
    const next = branches.at(keyOf(item));
    if (next !== branch) shares.set((branch = next), (current = shares.get(next) ?? []));
    current.push(item);
  }
  return shares;
}

/**
 * Sends until every item has been taken, and every branch in `also` has been asked. `send` gives
 * false when the site did nothing, as when a lease has moved.
 */
export function* distribute<Item>(
  transaction: CoordinatedTransaction,
  items: readonly Item[],
  keyOf: (item: Item) => Key,
  also: readonly Branch[],
  send: (branch: Branch, items: Item[]) => Task<boolean>,
): Task<void> {
  const unasked = new Set(also);
  for (let left = items; left.length > 0 || unasked.size > 0;) {
    const shares = share(transaction, left, keyOf);
    for (const branch of unasked) shares.set(branch, shares.get(branch) ?? []);
    const refused: Item[][] = [];
    const sends = [...shares].map(([branch, its]) =>
      andThen(send(branch, its), (isTaken) => {
        if (isTaken) unasked.delete(branch);
        else refused.push(its);
      }),
    );
    yield* together(transaction.session.services.environment, sends);
    left = refused.flat();
  }
}

/** Turns the writes, and the row locks at every site, into intents. */
export function* writeIntents(
  transaction: CoordinatedTransaction,
  writes: readonly KeyWrite[],
): Task<void> {
  const { branches, header: txn, sequencer } = transaction;
  const boundaries = sequencer.boundaries();
  yield* distribute(transaction, writes, keyOfWrite, branches.needed, function* (branch, its) {
    const written = yield* branches.write(branch, 'writeIntents', { txn, writes: its, boundaries });
    if (!written) throw new Error('the transaction has already ended');
    return written !== again;
  });
  branches.remoteLocks = 0;
}

/** Prepares wherever the transaction has locked or written. Returns the highest clock there. */
export function* prepare(
  transaction: CoordinatedTransaction,
  writes: readonly KeyWrite[],
  dropped: readonly Span[],
): Task<Timestamp> {
  const { branches, header: txn } = transaction;
  const items = [...writes, ...dropped];
  const keyOf = (item: KeyWrite | Span): Key => ('key' in item ? item.key : item.start);
  let highest = 0;
  yield* distribute(transaction, items, keyOf, branches.needed, function* (branch, its) {
    const clock = yield* branches.write(branch, 'prepare', {
      txn,
      writes: its.filter((item) => 'key' in item),
      dropped: its.filter((item) => 'start' in item),
      boundaries: [],
    });
    if (clock !== again) highest = Math.max(highest, clock);
    return clock !== again;
  });
  return highest;
}

/** Returns the index of the first duplicate, or -1. */
export function* loadSlice(
  transaction: CoordinatedTransaction,
  { span, keys, values, unique }: Omit<Request<'load'>, 'txn'>,
): Task<number> {
  const { branches, header: txn } = transaction;
  if (!transaction.session.services.peers) {
    for (const request = { txn, span, keys, values, unique }; ;) {
      const duplicate = yield* branches.write(branches.at(span.start), 'load', request);
      if (duplicate !== again) return duplicate;
    }
  }
  let first = Infinity;
  const keyOf = (index: number): Key => keys[index];
  const all = keys.map((_, index) => index);
  yield* distribute(transaction, all, keyOf, [], function* (branch, indexes) {
    const its = { keys: indexes.map(keyOf), values: indexes.map((index) => values[index]) };
    const duplicate = yield* branches.write(branch, 'load', { txn, span, unique, ...its });
    if (duplicate !== again && duplicate >= 0) first = Math.min(first, indexes[duplicate]);
    return duplicate !== again;
  });
  return first === Infinity ? -1 : first;
}

/** Returns the keys that are now locked and free. The others are left to `insert`. */
export function* claimRemoteKeys(
  transaction: CoordinatedTransaction,
  keys: readonly Key[],
  since: Timestamp,
): Task<Set<Key>> {
  const { branches, router, header: txn } = transaction;
  const claimed = new Set<Key>();
  yield* distribute(
    transaction,
    keys,
    (key) => key,
    [],
    function* (branch, its) {
      if (branch.isLocal) return true;
      branches.beforeLocking(branch, its.length);
      const sent = router.transport.send(branch.site, 'claimAll', { txn, keys: its, since });
      const free = yield* settle<Key[]>(sent);
      if (free === again) return true;
      branch.holdsLocks = true;
      for (const key of free) claimed.add(key);
      return true;
    },
  );
  return claimed;
}

/**
 * Returns the keys that are now locked and unchanged. It keeps their order and stops at the first
 * that is not, so it meets no deadlock that locking them one by one would not.
 */
export function* lockLeadingRows(
  { branches, router, header: txn }: CoordinatedTransaction,
  keys: readonly Key[],
  mode: RowLockMode,
  { timestamp, sequence }: ReadPoint,
): Task<Set<Key>> {
  let locked = 0;
  while (locked < keys.length) {
    const key = keys[locked];
    const { span } = router.ranges.rangeOf(key);
    let end = locked + 1;
    while (end < keys.length && spanContains(span, keys[end])) end++;
    const request = { txn, key, keys: keys.slice(locked, end), mode, timestamp, sequence };
    const count = yield* branches.call(key, 'lockRows', { ...request, timeoutMs: 0 });
    if (!branches.at(key).isLocal) branches.remoteLocks += count;
    locked += count;
    if (locked < end) break;
  }
  return new Set(keys.slice(0, locked));
}

/** Only a courtesy: an insert that comes before the note finds a duplicate instead of waiting. */
export function noteRemoteDeletions(transaction: CoordinatedTransaction, keys: Key[]): void {
  const { buffer, router, header: txn, sequencer } = transaction;
  const writes = keys.flatMap((key) => {
    const write = buffer?.get(key);
    return write ? [{ key, write: { ...write, value: undefined, older: undefined } }] : [];
  });
  for (const [branch, its] of share(transaction, writes, keyOfWrite)) {
    if (branch.isLocal) continue;
    branch.changedAt = sequencer.current;
    router.transport.send(branch.site, 'noteDeletions', { txn, writes: its });
  }
}

function keyOfWrite({ key }: KeyWrite): Key {
  return key;
}
