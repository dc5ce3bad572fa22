import { allKeys, type Key } from '../../engine/bytes.ts';
import type { Mutation } from '../../engine/mutation.ts';
import { partitionPoint } from '../../engine/search.ts';
import { isWriterLock } from '../lock-waits.ts';
import {
  Later,
  type IntentsRequest,
  type KeyWrite,
  type Outcome,
  type Request,
} from '../requests.ts';
import { oldestFirst, stackWrite, wholeTrail, type Boundaries, type Write } from '../write.ts';
import { backPressure, ownerOf, type RangeContext } from './context.ts';
import { intentMutation, settle, type Intent, type IntentLock } from './intents.ts';
import type { TransactionRecord } from './records.ts';
import { validate } from './validation.ts';

export function commitWrites(
  context: RangeContext,
  { txn, writes, reads }: Request<'commitWrites'>,
): Outcome<'commitWrites'> {
  const blocked = inWayOf(context, writes) ?? backPressure(context, 'commit');
  if (blocked) return blocked;
  const timestamp = context.clock.tick();
  if (reads) {
    const rest = validate(context, { txn, reads, timestamp }, allKeys);
    if (rest instanceof Later) return new Later(rest.wait);
    if (rest === 'conflict') return { kind: 'conflict' };
    if (rest.length > 0) return { kind: 'too many reads' };
  }
  const mutations: Mutation[] = [];
  for (const { key, write } of writes) {
    const intents = context.intents.at(key);
    if (intents.length > 0) {
      const open = settle(key, intents, mutations);
      if (open.length < intents.length) mutations.push(intentMutation(key, open));
    }
    const { value } = write;
    mutations.push({ space: 'versions', key, value, timestamp, trail: wholeTrail(write) });
  }
  return { kind: 'committed', timestamp, position: context.store.write(mutations, timestamp) };
}

export function writeIntents(
  context: RangeContext,
  record: TransactionRecord,
  { writes, boundaries }: IntentsRequest,
): Later | undefined {
  const { id } = record;
  const blocked = inWayOf(context, writes) ?? backPressure(context, 'bulk');
  if (blocked) return blocked;

  const changes = new Map<Key, { locks: IntentLock[]; write: Write | undefined }>();
  for (const { key, write } of writes) changes.set(key, { locks: [], write });
  context.locks.evictRowLocks(ownerOf(context, record.sessionId), (key, mode, sequence) => {
    if (isWriterLock(key)) return undefined;
    // It was carried here ahead of its range, or has been carried away with it.
    if (!context.hasLease(key)) return false;
    const change = changes.get(key);
    if (change) change.locks.push({ mode, sequence });
    else changes.set(key, { locks: [{ mode, sequence }], write: undefined });
    return undefined;
  });

  const separators = sortedBoundaries(boundaries);
  const mutations: Mutation[] = [];
  for (const [key, { locks, write }] of changes) {
    const intents = settle(key, context.intents.at(key), mutations);
    const own = intents.find((intent) => intent.id === id);
    if (own) extend(own, locks, write, separators);
    else intents.push({ id, record, locks, write });
    mutations.push(intentMutation(key, intents));
  }
  for (const key of changes.keys()) record.intentSpans.addKey(key);
  if (record.keys && record.keys.size + changes.size <= context.budgets.resolveKeys) {
    for (const key of changes.keys()) record.keys.add(key);
  } else record.keys = undefined;
  if (mutations.length > 0) context.store.write(mutations);
  return undefined;
}

function inWayOf(context: RangeContext, writes: readonly KeyWrite[]): Later | undefined {
  for (const { key } of writes) {
    const blocked = context.latches.inWayOf(key);
    if (blocked) return blocked;
  }
  return undefined;
}

function extend(
  intent: Intent,
  locks: readonly IntentLock[],
  write: Write | undefined,
  boundaries: Boundaries,
): void {
  for (const lock of locks) {
    const isHeld = intent.locks.some(
      (held) => held.mode >= lock.mode && held.sequence <= lock.sequence,
    );
    if (!isHeld) intent.locks.push(lock);
  }
  for (const { sequence, value, trail } of oldestFirst(write)) {
    intent.write = stackWrite(intent.write, sequence, value, trail, boundaries);
  }
}

function sortedBoundaries(sequences: readonly number[]): Boundaries {
  return {
    separate(earlier, later) {
      const next = partitionPoint(sequences, (sequence) => sequence > earlier);
      return next < sequences.length && sequences[next] <= later;
    },
  };
}
