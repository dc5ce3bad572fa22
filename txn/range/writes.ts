import { allKeys, keyAfter, type Key } from '../../engine/bytes.ts';
import type { Mutation } from '../../engine/mutation.ts';
import { partitionPoint } from '../../engine/search.ts';
import { latestTimestamp } from '../clock.ts';
import { RowLockMode } from '../lock-modes.ts';
import { isWriterLock } from '../lock-waits.ts';
import {
  Later,
  type IntentsRequest,
  type KeyWrite,
  type Outcome,
  type Request,
  type TxnId,
} from '../requests.ts';
import { oldestFirst, stackWrite, wholeTrail, type Boundaries, type Write } from '../write.ts';
import { backPressure, ownerOf, type RangeContext } from './context.ts';
import type { IntentChange } from './intent-store.ts';
import { including, noLocks, settle, type Intent, type IntentLock } from './intents.ts';
import { countBy } from './packs.ts';
import type { TransactionRecord } from './records.ts';
import { validate } from './validation.ts';

/** Bounds how much more a write rewrites, as a multiple of its own size. */
const packShareMin = 1 / 8;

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
      const change = { key, hadIntents: true, intents: open };
      if (open.length < intents.length) context.intents.change([change], mutations);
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

  const added = new Map<Key, { locks: readonly IntentLock[]; write: Write | undefined }>();
  for (const { key, write } of writes) added.set(key, { locks: noLocks, write });
  context.locks.evictRowLocks(ownerOf(context, record.sessionId), (key, mode, sequence) => {
    if (isWriterLock(key)) return undefined;
    // It was carried here ahead of its range, or has been carried away with it.
    if (!context.hasLease(key)) return false;
    const addition = added.get(key);
    if (addition) addition.locks = including(addition.locks, { mode, sequence });
    else added.set(key, { locks: [{ mode, sequence }], write: undefined });
    return undefined;
  });

  const separators = sortedBoundaries(boundaries);
  const mutations: Mutation[] = [];
  const changes: IntentChange[] = [];
  for (const [key, { locks, write }] of added) {
    const before = context.intents.at(key);
    let intents = settle(key, before, mutations);
    const own = intents.find((intent) => intent.id === id);
    if (own) extend(own, locks, write, separators);
    else intents = including(intents, { id, record, locks, write });
    changes.push({ key, hadIntents: before.length > 0, intents });
  }
  for (const key of neighbours(context, id, added)) {
    const intents = settle(key, context.intents.at(key), mutations);
    changes.push({ key, hadIntents: true, intents });
  }
  storeIntents(context, record, changes, mutations);
  return undefined;
}

export function insertIntents(
  context: RangeContext,
  record: TransactionRecord,
  { keys, values, sequence }: Request<'insertIntents'>,
): Outcome<'insertIntents'> {
  const blocked = backPressure(context, 'bulk');
  if (blocked) return blocked;
  const { id } = record;
  const locks = [{ mode: RowLockMode.update, sequence }];
  const changes = keys.slice(0, countUntouched(context, keys)).map((key, index) => {
    const write = { sequence, value: values[index], trail: '', older: undefined };
    return { key, hadIntents: false, intents: [{ id, record, locks, write }] };
  });
  storeIntents(context, record, changes, []);
  return changes.length;
}

/** How many of the leading keys are distinct, and have no version, intent, lock or latch. */
function countUntouched(context: RangeContext, keys: readonly Key[]): number {
  const { store, intents, locks, latches } = context;
  const ascends = keys.every((key, index) => index === 0 || key > keys[index - 1]);
  const isGap = ascends && store.isUnused({ start: keys[0], end: keyAfter(keys[keys.length - 1]) });
  const earlier = ascends ? undefined : new Set<Key>();
  const first = keys.findIndex(
    (key) =>
      (earlier !== undefined && earlier.size === earlier.add(key).size) ||
      locks.isRowInUse(key) ||
      latches.inWayOf(key) !== undefined ||
      intents.at(key).length > 0 ||
      (!isGap && store.read(key, latestTimestamp) !== undefined),
  );
  return first < 0 ? keys.length : first;
}

/**
 * The other keys of the packs, its own or finished, that the write falls thickly into. Writing them
 * too removes those packs, so that the write can be packed in their place.
 */
function neighbours(
  { intents, records }: RangeContext,
  id: TxnId,
  written: ReadonlyMap<Key, unknown>,
): Key[] {
  const { packs } = intents;
  if (packs.size === 0) return [];
  return [...countBy(written.keys(), (key) => packs.around(key))].flatMap(([pack, count]) => {
    const isAnothers = pack.id !== id && records.get(pack.id)?.isOpen;
    if (isAnothers || count < pack.count * packShareMin) return [];
    return packs.contents(pack).keys.filter((key) => !written.has(key));
  });
}

function storeIntents(
  context: RangeContext,
  record: TransactionRecord,
  changes: readonly IntentChange[],
  mutations: Mutation[],
): void {
  context.intents.change(changes, mutations, record);
  if (record.keys && record.keys.size + changes.length <= context.budgets.resolveKeys) {
    for (const { key } of changes) record.keys.add(key);
  } else record.keys = undefined;
  if (mutations.length > 0) context.store.write(mutations);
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
    if (!isHeld) intent.locks = including(intent.locks, lock);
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
