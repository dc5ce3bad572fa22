import { allKeys, spanContains, type Bytes, type Key, type Span } from '../../engine/bytes.ts';
import type {
  HiddenValue,
  Isolation,
  LockOutcome,
  LockTarget,
  Reader,
  Savepoint,
  SharedSnapshot,
  Snapshot,
  Timestamp,
  Transaction,
} from '../api.ts';
import { SerializationError } from '../errors.ts';
import { RowLockMode, type LockMode } from '../lock-modes.ts';
import { Later, sameSite, type Committed, type ReadSet, type TxnHeader } from '../requests.ts';
import { again, type Router } from '../router.ts';
import { SpanSet } from '../span-set.ts';
import type { Task } from '../task.ts';
import { deletionTrail, departureTrail } from '../trail.ts';
import { nextTurn } from '../waits.ts';
import { describeWrites } from '../write.ts';
import {
  claimRemoteKeys,
  loadSlice,
  lockLeadingRows,
  noteRemoteDeletions,
  writeIntents,
} from './batches.ts';
import { Branches } from './branches.ts';
import { commitAtOneSite, commitJointly, commitPrepared, requireNamedLocks } from './commit.ts';
import { HiddenValues } from './hidden-values.ts';
import { ReadTime } from './read-time.ts';
import { Sequencer } from './sequencer.ts';
import type { CoordinatedSession } from './session.ts';
import { SpanChanges } from './span-changes.ts';
import { View } from './view.ts';
import { WriteBuffer } from './write-buffer.ts';

/** Above every write of the transaction. */
const latestSequence = Number.MAX_SAFE_INTEGER;
/** Beyond this many, a search of the list would cost more than asking the lock table. */
const rememberedLocksMax = 16;
const noSpans: readonly Span[] = [];

export class CoordinatedTransaction implements Transaction {
  isolation: Isolation;
  readonly session: CoordinatedSession;
  readonly router: Router;
  readonly header: TxnHeader;
  readonly sequencer: Sequencer<View>;
  readonly branches: Branches;
  buffer: WriteBuffer | undefined;
  /** The one time of REPEATABLE READ and SERIALIZABLE. */
  #time: ReadTime | undefined;
  #reads: SpanSet | undefined;
  #latest: View | undefined;
  #hidden: HiddenValues | undefined;
  #spans: SpanChanges | undefined;
  /** Keys on other nodes that `claimAll` has locked and found free. */
  #claimed: Set<Key> | undefined;
  /** Rows that `lockAhead` has locked and found unchanged. */
  #ahead: { keys: Set<Key>; mode: RowLockMode; seen: Snapshot } | undefined;
  /** Deletions that their nodes have not been told of. */
  #unnoted: Key[] | undefined;
  /** Some of what `tryLock` has granted, since statement after statement asks for the same. */
  #remembered: { readonly target: LockTarget; readonly mode: LockMode }[] = [];
  #hasMovedRows = false;
  #hasWrittenIntents = false;
  /** How many locks stayed in memory when it last wrote intents. They are outside the budget. */
  #locksKept = 0;
  #ended = false;

  constructor(session: CoordinatedSession, isolation: Isolation) {
    this.isolation = isolation;
    this.session = session;
    this.router = session.services.router;
    this.header = { sessionId: session.owner.id, id: undefined };
    this.sequencer = new Sequencer(session.owner);
    this.branches = new Branches(session.services, this.header, this.sequencer);
  }

  snapshot(restartable = false): Snapshot {
    const { services } = this.session;
    if (this.isolation === 'read committed') return this.#view(ReadTime.now(services, restartable));
    this.#time ??= ReadTime.now(services, false);
    if (this.isolation === 'serializable') this.#reads ??= new SpanSet(services.budgets.readSpans);
    return this.#view(this.#time, this.#reads);
  }

  shareSnapshot(): SharedSnapshot {
    return this.#time?.share() ?? ReadTime.now(this.session.services, false);
  }

  adoptSnapshot(shared: SharedSnapshot): void {
    this.#time = (shared as ReadTime).share();
  }

  latestSnapshot(): Snapshot {
    return this.#view(ReadTime.now(this.session.services, false));
  }

  get latest(): View {
    return (this.#latest ??= new View(this, ReadTime.latest, latestSequence, false, undefined));
  }

  lock(target: LockTarget, mode: LockMode, wait: boolean): Task<boolean> {
    return this.session.acquire(target, mode, wait, 'transaction');
  }

  tryLock(target: LockTarget, mode: LockMode): boolean {
    const remembered = this.#remembered;
    for (let at = 0; at < remembered.length; at++) {
      if (remembered[at].target === target && remembered[at].mode === mode) return true;
    }
    if (!this.session.services.namedLocks.tryAcquire(this.session.owner, target, mode))
      return false;
    if (remembered.length < rememberedLocksMax) remembered.push({ target, mode });
    return true;
  }

  *lockRow(first: Key, mode: RowLockMode, wait: boolean, seen: Snapshot): Task<LockOutcome> {
    const { session, branches, header: txn } = this;
    const timeoutMs = session.lockTimeoutMs;
    const { sequence } = seen as View;
    const gone = this.#hidden?.outcomeAt(first);
    if (gone) return gone;
    let taken = (seen as View).takeLock(first, mode);
    const ahead = this.#ahead;
    if (ahead?.seen === seen && ahead.keys.delete(first)) {
      if (mode <= ahead.mode && !this.buffer?.get(first)) return { kind: 'unchanged' };
    }
    const exact = mode !== RowLockMode.keyShare && (seen as View).time === this.#time;
    for (let key = first, timestamp = seen.timestamp, step = -1; ;) {
      const own = this.buffer?.get(key);
      const buffered = own && describeWrites(own, sequence);
      const request = {
        txn,
        key,
        mode,
        timeoutMs,
        timestamp,
        sequence,
        wait,
        exact,
        step,
        buffered,
      };
      let reply = taken ?? branches.send(key, 'lockRow', request);
      taken = undefined;
      if (reply instanceof Later) reply = yield* branches.call(key, 'lockRow', request, reply);
      session.dependOnPosition(reply.position);
      if (reply.kind === 'changed') return { kind: 'changed', key, value: reply.value };
      if (reply.kind !== 'moved') return reply;
      ({ key, step } = reply);
      timestamp = reply.timestamp - 1;
    }
  }

  lockOnRead(seen: Snapshot, mode: RowLockMode): void {
    const view = seen as View;
    if (this.session.services.peers) view.lockWanted = { mode, exact: view.time === this.#time };
  }

  getAll(reader: Reader, keys: readonly Key[]): Task<(Bytes | undefined)[]> {
    return (reader as View).getAll(keys, false);
  }

  *shareAll(reader: Reader, keys: readonly Key[]): Task<Bytes[] | undefined> {
    const savepoint = this.savepoint();
    // A row that the transaction has written is locked already.
    const values = yield* (reader as View).getAll(keys, true);
    const isWhole = values.every((value) => value !== undefined);
    // Waiting for one while holding those after it could close a cycle that their order avoids.
    if (!isWhole) yield* this.rollbackTo(savepoint);
    this.release(savepoint);
    return isWhole ? values : undefined;
  }

  *lockAhead(keys: readonly Key[], mode: RowLockMode, seen: Snapshot): Task<void> {
    const { peers } = this.session.services;
    const isRemote = (key: Key): boolean =>
      peers !== undefined && !sameSite(this.router.ranges.rangeOf(key), peers.self);
    if (!peers || !keys.some(isRemote)) return;
    const unwritten = keys.filter((key) => !this.buffer?.get(key));
    this.#ahead = { keys: yield* lockLeadingRows(this, unwritten, mode, seen as View), mode, seen };
  }

  *lockLatest(key: Key, mode: RowLockMode, only?: 'same row'): Task<Bytes | undefined> {
    const own = this.buffer?.get(key);
    if (own) {
      // Whatever lock allowed the write includes the weakest one, and lasts as long as the write.
      const needsLock = own.value !== undefined && mode !== RowLockMode.keyShare;
      if (needsLock) yield* this.lockRow(key, mode, true, this.latest);
      return own.value;
    }
    const timeoutMs = this.session.lockTimeoutMs;
    const request = { txn: this.header, key, mode, timeoutMs, sameRow: only !== undefined };
    let reply = this.branches.send(key, 'lockLatest', request);
    if (reply instanceof Later)
      reply = yield* this.branches.call(key, 'lockLatest', request, reply);
    this.session.dependOnPosition(reply.position);
    return reply.value;
  }

  *insert(key: Key, value: Bytes, hasty = false): Task<Bytes | undefined> {
    const { session, branches, header: txn } = this;
    const mode = RowLockMode.update;
    const own = this.buffer?.get(key);
    if (own?.value !== undefined) return own.value;
    if (own) yield* this.lockRow(key, mode, true, this.latest);
    else if (!this.#claimed?.delete(key)) {
      const request = { txn, key, mode, timeoutMs: session.lockTimeoutMs, hasty };
      let reply = branches.send(key, 'claim', request);
      if (reply instanceof Later) reply = yield* branches.call(key, 'claim', request, reply);
      session.dependOnPosition(reply.position);
      if (reply.value !== undefined) {
        if (this.#reads) yield* this.#refuseIfReadAsAbsent(key, reply.timestamp);
        return reply.value;
      }
      if (this.#time && reply.timestamp > this.#time.timestamp)
        yield* this.#keepHidden(key, this.#time);
    }
    this.put(key, value);
    return undefined;
  }

  /** Its writes have become intents before, so these need not pass through the buffer. */
  get insertsInBatches(): boolean {
    return this.#hasWrittenIntents && !this.session.services.peers;
  }

  *insertLeading(wanted: readonly Key[], values: readonly Bytes[]): Task<number> {
    const { buffer, branches, header: txn } = this;
    const written = buffer ? wanted.findIndex((key) => buffer.get(key)) : -1;
    const keys = written < 0 ? wanted : wanted.slice(0, written);
    if (keys.length === 0 || this.session.services.peers) return 0;
    this.#spans?.noteIntents((span) => keys.some((key) => spanContains(span, key)));
    this.#hasWrittenIntents = true;
    const request = { txn, keys, values, sequence: this.sequencer.advance() };
    for (;;) {
      const count = yield* branches.write(branches.at(keys[0]), 'insertIntents', request);
      if (count !== again) return count;
    }
  }

  hidesValues(span = allKeys): boolean {
    return this.#hidden !== undefined && this.#hidden.anyWithin(span);
  }

  hiddenValues(span: Span): readonly HiddenValue[] {
    const hidden = this.#hidden?.within(span) ?? [];
    for (const { key } of hidden) this.#reads?.addKey(key);
    return hidden;
  }

  *claimAll(keys: readonly Key[]): Task<void> {
    if (!this.session.services.peers) return;
    const unwritten = keys.filter((key) => !this.buffer?.get(key));
    this.#claimed = yield* claimRemoteKeys(
      this,
      unwritten,
      (this.#time ?? ReadTime.latest).timestamp,
    );
  }

  put(key: Key, value: Bytes): void {
    (this.buffer ??= new WriteBuffer()).add(key, value, '', this.sequencer);
  }

  delete(key: Key, movedTo?: Key): void {
    this.#hasMovedRows ||= movedTo !== undefined;
    const trail = this.#hasMovedRows
      ? departureTrail(this.sequencer.advance(), movedTo)
      : deletionTrail;
    (this.buffer ??= new WriteBuffer()).add(key, undefined, trail, this.sequencer);
    if (this.session.services.peers) this.#noteDeletion(key);
  }

  get overBudget(): boolean {
    const { buffer, session } = this;
    const { budgets } = session.services;
    // A spill is one step on the event loop, so a transaction known to be large takes short ones.
    const bufferKeys = this.#hasWrittenIntents ? budgets.bufferKeys >> 2 : budgets.bufferKeys;
    const locks = session.owner.grantCount - this.#locksKept + this.branches.remoteLocks;
    if (locks > bufferKeys) return true;
    return (
      buffer !== undefined && (buffer.keyCount > bufferKeys || buffer.bytes > budgets.bufferBytes)
    );
  }

  *relieve(): Task<void> {
    this.#spans?.noteIntents((span) => this.buffer?.touches(span) === true);
    const writes = this.buffer?.list() ?? [];
    this.#hasWrittenIntents ||= writes.length > 0;
    yield* writeIntents(this, writes);
    // The other claims stand, since their locks have become intents.
    if (this.#claimed) for (const { key } of writes) this.#claimed.delete(key);
    this.buffer = this.#ahead = undefined;
    this.#locksKept = this.session.owner.grantCount;
  }

  createSpan(span: Span): void {
    (this.#spans ??= new SpanChanges()).create(span, this.sequencer.current);
  }

  dropSpan(span: Span): void {
    (this.#spans ??= new SpanChanges()).drop(span, this.sequencer.current);
  }

  canLoad(span: Span): boolean {
    const created = this.#spans?.around(span);
    if (!created || created.sequence < this.sequencer.newestSavepoint) return false;
    return !created.hasIntents && !this.buffer?.touches(created.span);
  }

  *load(within: Span, keys: Key[], values: Bytes[], unique: boolean): Task<number> {
    const created = this.#spans?.around(within);
    if (!created) throw new Error('only a span that the transaction has created can be loaded');
    const { environment, budgets } = this.session.services;
    const { span } = created;
    for (let start = 0; start < keys.length; start += 2 * budgets.sliceKeys) {
      if (start > 0) yield nextTurn(environment);
      const end = start + 2 * budgets.sliceKeys;
      created.loaded = true;
      const slice = {
        span,
        unique,
        keys: keys.slice(start, end),
        values: values.slice(start, end),
      };
      const duplicate = yield* loadSlice(this, slice);
      if (duplicate >= 0) return start + duplicate;
    }
    return -1;
  }

  savepoint(): Savepoint {
    return this.sequencer.savepoint();
  }

  *rollbackTo({ sequence }: Savepoint): Task<void> {
    if (this.header.id !== undefined) yield* this.branches.undo(sequence);
    this.#claimed = this.#ahead = undefined;
    this.sequencer.endSavepointsFrom(sequence + 1);
    this.sequencer.advance();
    this.buffer?.undo(sequence);
    this.#hidden?.undo(sequence);
    this.#spans?.undo(sequence);
    this.#remembered = [];
    this.session.services.namedLocks.releaseTo(this.session.owner, sequence);
  }

  release({ sequence }: Savepoint): void {
    this.sequencer.endSavepointsFrom(sequence);
  }

  *commit(onCommit?: (timestamp: Timestamp) => void): Task<void> {
    if (this.#ended) throw new Error('the transaction has already ended');
    let committed: Committed | undefined;
    this.#unnoted = undefined;
    try {
      if (this.session.services.peers) {
        yield* this.branches.beginCommit();
        requireNamedLocks(this.session);
      }
      if (this.buffer || this.#spans || this.header.id !== undefined) {
        committed = yield* this.#commitWrites();
      }
    } catch (error) {
      this.rollback();
      throw error;
    }
    try {
      if (committed) this.session.dependOnPosition(committed.position);
      onCommit?.(committed?.timestamp ?? this.session.services.clock.now());
    } finally {
      this.#end();
    }
  }

  rollback(): void {
    if (this.#ended) return;
    this.#end();
  }

  #view(time: ReadTime, reads?: SpanSet): View {
    const view = new View(this, time, this.sequencer.advance(), time !== this.#time, reads);
    this.sequencer.snapshots.push(view);
    return view;
  }

  /** Having seen that a key was free, a serial execution could not have found it taken. */
  *#refuseIfReadAsAbsent(key: Key, committedAt: Timestamp): Task<void> {
    if (!this.#time || committedAt <= this.#time.timestamp || !this.#reads?.has(key)) return;
    const then = new View(this, this.#time, 0, false, undefined);
    if ((yield* then.get(key)) === undefined) throw new SerializationError();
  }

  *#keepHidden(key: Key, time: ReadTime): Task<void> {
    const then = new View(this, time, 0, false, undefined);
    const value = yield* then.get(key);
    if (value === undefined) return;
    const outcome = yield* this.lockRow(key, RowLockMode.update, true, then);
    const { current: sequence } = this.sequencer;
    (this.#hidden ??= new HiddenValues()).add({ key, value, outcome, sequence });
  }

  /** A transaction that ends within this turn of the event loop never sends the note. */
  #noteDeletion(key: Key): void {
    if ((this.#unnoted ??= []).push(key) > 1) return;
    this.session.services.environment.defer(() => {
      const keys = this.#unnoted;
      this.#unnoted = undefined;
      if (keys && !this.#ended) noteRemoteDeletions(this, keys);
    });
  }

  *#commitWrites(): Task<Committed | undefined> {
    const writes = this.buffer?.list() ?? [];
    const dropped = this.#spans?.toClear() ?? noSpans;
    const hasWritten = writes.length > 0 || this.#hasWrittenIntents;
    const reads = hasWritten ? this.#readSet() : undefined;
    if (dropped.length === 0 && !this.branches.haveRecords) {
      if (!hasWritten) return undefined;
      const committed =
        (yield* commitAtOneSite(this, writes, reads)) ??
        (yield* commitJointly(this, writes, reads));
      if (committed) return committed;
    }
    return yield* commitPrepared(this, writes, reads, dropped);
  }

  #readSet(): ReadSet | undefined {
    const time = this.#time;
    return time && this.#reads && { spans: this.#reads.spans, timestamp: time.timestamp };
  }

  #end(): void {
    this.#ended = true;
    this.buffer = undefined;
    if (this.header.id !== undefined) this.branches.abortRemaining();
    this.#time?.release();
    const { snapshots } = this.sequencer;
    while (snapshots.length > 0) snapshots[snapshots.length - 1].release();
    this.session.endTransaction();
  }
}
