/**
 * A row lock lives in the lock table or, for a large transaction, in an intent. Whoever must wait
 * first brings the key's intents back into the table, so every wait is in one fair queue and in the
 * deadlock detector's graph.
 */
import { spanContains, type Key } from '../../engine/bytes.ts';
import type { Version } from '../../engine/version.ts';
import { latestTimestamp } from '../clock.ts';
import { conflictMasks, RowLockMode } from '../lock-modes.ts';
import { lockWait, writerLock } from '../lock-waits.ts';
import type { LockOwner } from '../locks/lock-table.ts';
import {
  Later,
  type KeyLockRequest,
  type LockReply,
  type Outcome,
  type RangeDescriptor,
  type Reply,
  type Request,
  type ValueReply,
} from '../requests.ts';
import { firstDepartureAfter } from '../trail.ts';
import { describeWrites, oldestFirst } from '../write.ts';
import { ownerOf, type RangeContext } from './context.ts';
import { committedVersion, ownWrite, type Intent } from './intents.ts';
import { nothing } from './reads.ts';

const unchanged: LockReply = { kind: 'unchanged', position: 0 };
const ownVersion: LockReply = { kind: 'unchanged', own: true, position: 0 };
const rewritten: LockReply = { kind: 'rewritten', position: 0 };
const deleted: LockReply = { kind: 'deleted', position: 0 };
const busy: LockReply = { kind: 'busy', position: 0 };

export function lockRow(context: RangeContext, request: Request<'lockRow'>): Outcome<'lockRow'> {
  const intents = context.intents.at(request.key);
  const { buffered, sequence, step } = request;
  // A commit may be known elsewhere before it is here, and these would not queue behind it.
  const mayPass = step >= 0 || request.mode === RowLockMode.keyShare || !request.wait;
  const blocked = context.latches.inWayOf(request.key) ?? awaitOutcome(intents, mayPass);
  if (blocked) return blocked;
  const write = ownWrite(intents, request.txn);
  const spilled = write && describeWrites(write, sequence);
  // If the snapshot showed the transaction's own write, what lies beneath that does not matter.
  const own = step < 0 && (buffered?.before || spilled?.before);
  const reply = own ? ownVersion : rowSince(context, request, intents);
  if (needsNoLock(reply)) return reply;
  if (buffered?.after || spilled?.after) return rewritten;
  const owner = ownerOf(context, request.txn.sessionId);
  if (tryLock(context, owner, request, intents)) return reply;
  if (!request.wait)
    return request.mode === RowLockMode.keyShare
      ? busyVersion(context, request, intents, reply)
      : busy;
  return awaitRow(context, owner, request, intents, own === true);
}

function isUnchanged(outcome: Outcome<'lockRow'>): boolean {
  return outcome === unchanged || outcome === ownVersion;
}

/** The row has left or is of no use, and what has since been done to the key concerns another. */
function needsNoLock({ kind }: LockReply): boolean {
  return kind === 'deleted' || kind === 'moved' || kind === 'superseded';
}

function busyVersion(
  context: RangeContext,
  request: KeyLockRequest,
  intents: readonly Intent[],
  found: LockReply,
): LockReply {
  if (found.kind === 'changed')
    return { kind: 'busy', newer: found.value, position: found.position };
  const writer = findWriter(context, request, intents);
  if (!writer) return busy;
  const spilled = intents.flatMap(({ record, locks }) => (record?.isOpen ? locks : []));
  const lockedAt = (mode: RowLockMode): number | undefined =>
    spilled.find((lock) => lock.mode === mode)?.sequence ??
    context.locks.markOfGrant(writer.owner, request.key, mode);
  const updatedFirst =
    lockedAt(RowLockMode.noKeyUpdate) !== undefined &&
    writer.sequence < (lockedAt(RowLockMode.update) ?? 0);
  return { kind: 'busy', updatedFirst, position: 0 };
}

function awaitRow(
  context: RangeContext,
  owner: LockOwner,
  request: Request<'lockRow'>,
  intents: readonly Intent[],
  own: boolean,
): Later<LockReply> {
  const { key, exact } = request;
  const find = (): LockReply =>
    own ? ownVersion : rowSince(context, request, context.intents.at(key));
  const granted = (release: () => void): LockReply => {
    const found = find();
    if (needsNoLock(found)) release();
    else if (found.kind === 'changed') context.versionWaits.review(key);
    return found;
  };
  const isPointless = exact ? (): boolean => needsNoLock(find()) : undefined;
  return awaitLock(context, owner, request, intents, granted, isPointless);
}

export function lockRows(
  context: RangeContext,
  { keys, ...shared }: Request<'lockRows'>,
  { span }: RangeDescriptor,
): number {
  const request = { ...shared, wait: false, exact: false, step: -1, buffered: undefined };
  const isLocked = (key: Key): boolean =>
    spanContains(span, key) && isUnchanged(lockRow(context, { ...request, key }));
  const end = keys.findIndex((key) => !isLocked(key));
  return end < 0 ? keys.length : end;
}

export function lockLatest(
  context: RangeContext,
  request: Request<'lockLatest'>,
): Outcome<'lockLatest'> {
  const intents = context.intents.at(request.key);
  const blocked = context.latches.inWayOf(request.key) ?? awaitOutcome(intents, true);
  if (blocked) return blocked;
  const reply = newestValue(context, request, intents);
  const owner = ownerOf(context, request.txn.sessionId);
  if (reply.value === undefined || tryLock(context, owner, request, intents)) return reply;
  return awaitLock(context, owner, request, intents, (release) => {
    const { key, sameRow } = request;
    const present = context.intents.at(key);
    const since = { key, timestamp: reply.timestamp, step: -1, exact: false };
    const isGone = sameRow && rowSince(context, since, present).kind === 'deleted';
    const newest = newestValue(context, request, present);
    const found = isGone ? { ...newest, value: undefined } : newest;
    if (found.value === undefined) release();
    else context.versionWaits.review(key);
    return found;
  });
}

export function claim(context: RangeContext, request: Request<'claim'>): Outcome<'claim'> {
  const intents = context.intents.at(request.key);
  const blocked = context.latches.inWayOf(request.key) ?? awaitOutcome(intents, true);
  if (blocked) return blocked;
  const reply = newestValue(context, request, intents);
  const owner = ownerOf(context, request.txn.sessionId);
  if (reply.value !== undefined) {
    return request.hasty ? reply : (awaitWriter(context, owner, request, intents) ?? reply);
  }
  if (tryLock(context, owner, request, intents)) return reply;
  return awaitLock<Reply<'claim'>>(context, owner, request, intents, (release) => {
    const found = newestValue(context, request, context.intents.at(request.key));
    if (found.value === undefined) return found;
    release();
    return claim(context, request);
  });
}

export function claimAll(context: RangeContext, { txn, keys, since }: Request<'claimAll'>): Key[] {
  const owner = ownerOf(context, txn.sessionId);
  return keys.filter((key) => {
    const request = { txn, key, mode: RowLockMode.update, timeoutMs: 0 };
    const intents = context.intents.at(key);
    if (intents.length > 0 || context.latches.inWayOf(key)) return false;
    const { value, timestamp } = newestValue(context, request, intents);
    return value === undefined && timestamp <= since && tryLock(context, owner, request, intents);
  });
}

/**
 * Waits for transactions that themselves wait for no lock: one whose session is not on this node,
 * and for a request that reads the newest value, one whose commit may already be acknowledged.
 */
function awaitOutcome(intents: readonly Intent[], readsNewest: boolean): Later | undefined {
  for (const { record, write } of intents) {
    if (!record?.isOpen) continue;
    const mayHaveCommitted = write !== undefined && record.status === 'prepared';
    if (!record.isAttached || (readsNewest && mayHaveCommitted))
      return new Later(record.decided.wait);
  }
  return undefined;
}

function newestValue(
  { store }: RangeContext,
  { key, txn }: KeyLockRequest,
  intents: readonly Intent[],
): ValueReply {
  const own = ownWrite(intents, txn);
  if (own) return { ...nothing, value: own.value };
  return committedVersion(intents) ?? store.read(key, latestTimestamp) ?? nothing;
}

/** What others have done to the row since the request's timestamp. */
function rowSince(
  { store }: RangeContext,
  { key, timestamp, step, exact }: Pick<Request<'lockRow'>, 'key' | 'timestamp' | 'step' | 'exact'>,
  intents: readonly Intent[],
): LockReply {
  const unresolved = committedVersion(intents);
  const newest = unresolved ?? store.newerThan(key, timestamp);
  if (!newest || newest.timestamp <= timestamp) return step < 0 ? unchanged : deleted;
  const { position, value } = newest;
  const trails: Version[] = store.trailsFrom(key, timestamp + 1);
  if (unresolved) trails.push(unresolved);
  for (const version of trails) {
    const after = version.timestamp === timestamp + 1 ? step : -1;
    const departure = firstDepartureAfter(version.trail, after);
    if (!departure) continue;
    const { movedTo, sequence } = departure;
    if (movedTo === undefined) {
      const wasUpdated =
        exact &&
        (departure.updatedFirst ||
          (store.read(key, version.timestamp - 1)?.timestamp ?? 0) > timestamp);
      return { kind: wasUpdated ? 'superseded' : 'deleted', position };
    }
    if (exact) return { kind: 'superseded', position };
    return { kind: 'moved', key: movedTo, timestamp: version.timestamp, step: sequence, position };
  }
  if (value === undefined) return { kind: 'deleted', position };
  return exact ? { kind: 'superseded', position } : { kind: 'changed', value, position };
}

function tryLock(
  { locks }: RangeContext,
  owner: LockOwner,
  { txn, key, mode }: KeyLockRequest,
  intents: readonly Intent[],
): boolean {
  for (const intent of intents) {
    if (!intent.record?.isOpen) continue;
    for (const held of intent.locks) {
      // Each row lock mode includes the weaker ones.
      if (intent.id === txn.id && held.mode >= mode) return true;
      if (intent.id !== txn.id && conflictMasks[mode] & (1 << held.mode)) return false;
    }
  }
  return locks.tryAcquire(owner, 'row', key, mode);
}

/**
 * Queues for the lock. `granted` may give it back with `release`. It also runs, without the lock,
 * if the wait ends because it `isPointless`.
 */
function awaitLock<T>(
  context: RangeContext,
  owner: LockOwner,
  { key, mode, timeoutMs }: KeyLockRequest,
  intents: readonly Intent[],
  granted: (release: () => void) => T | Later<T>,
  isPointless?: () => boolean,
): Later<T> {
  const { locks, environment } = context;
  for (const { record, locks: held } of intents) {
    if (!record?.isOpen) continue;
    const holder = ownerOf(context, record.sessionId);
    for (const lock of held) locks.install(holder, key, lock.mode, lock.sequence);
  }
  // The coordinator starts a new mark for each request.
  const mark = owner.currentMark;
  let wait = lockWait(environment, locks.acquire(owner, 'row', key, mode), timeoutMs);
  if (isPointless) wait = context.versionWaits.watch(key, wait, isPointless);
  return new Later(wait, () => granted(() => locks.releaseTo(owner, mark)));
}

/** If another transaction has written the key, waits for it and claims again. */
function awaitWriter(
  context: RangeContext,
  owner: LockOwner,
  request: Request<'claim'>,
  intents: readonly Intent[],
): Later<Reply<'claim'>> | undefined {
  const writer = findWriter(context, request, intents);
  if (!writer) return undefined;
  const key = writerLock(request.key);
  context.locks.install(writer.owner, key, RowLockMode.update, writer.sequence);
  const wanted = { ...request, key, mode: RowLockMode.share };
  return awaitLock<Reply<'claim'>>(context, owner, wanted, [], (release) => {
    release();
    return claim(context, request);
  });
}

function findWriter(
  context: RangeContext,
  { key, txn }: KeyLockRequest,
  intents: readonly Intent[],
): { owner: LockOwner; sequence: number } | undefined {
  for (const { id, record, write } of intents) {
    if (id === txn.id || !write || !record?.isOpen) continue;
    return { owner: ownerOf(context, record.sessionId), sequence: oldestFirst(write)[0].sequence };
  }
  // A buffered write is that of whoever holds the key in a mode that allows one.
  const spilled = intents.find(
    ({ record, locks }) =>
      record?.isOpen && locks.some(({ mode }) => mode >= RowLockMode.noKeyUpdate),
  );
  const holderId = spilled?.record?.sessionId ?? context.locks.writerOfRow(key)?.id;
  if (holderId === undefined || holderId === txn.sessionId) return undefined;
  const holder = context.participants.get(holderId);
  const sequence = holder?.bufferedAt(key);
  return holder && sequence !== undefined ? { owner: holder.owner, sequence } : undefined;
}
