import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Pin } from '../../engine/snapshots.ts';
import type {
  Isolation,
  LockOutcome,
  LockTarget,
  Savepoint,
  Snapshot,
  Timestamp,
  Transaction,
} from '../api.ts';
import { latestTimestamp } from '../clock.ts';
import { SerializationError } from '../errors.ts';
import { RowLockMode, type LockMode } from '../lock-modes.ts';
import { recordKey } from '../range/records.ts';
import { Later, type Committed, type ReadSet, type TxnHeader } from '../requests.ts';
import type { Router } from '../router.ts';
import { SpanSet } from '../span-set.ts';
import type { Task } from '../task.ts';
import { deletionTrail, departureTrail } from '../trail.ts';
import { nextTurn } from '../waits.ts';
import { describeWrites } from '../write.ts';
import { commitPrepared, ensureRecord } from './commit.ts';
import { Sequencer } from './sequencer.ts';
import type { CoordinatedSession } from './session.ts';
import { SpanChanges } from './span-changes.ts';
import { View } from './view.ts';
import { WriteBuffer } from './write-buffer.ts';

/** Above every write of the transaction. */
const latestSequence = Number.MAX_SAFE_INTEGER;
const noSpans: readonly Span[] = [];

export class CoordinatedTransaction implements Transaction {
  isolation: Isolation;
  readonly session: CoordinatedSession;
  readonly router: Router;
  readonly header: TxnHeader;
  readonly sequencer: Sequencer<View>;
  buffer: WriteBuffer | undefined;
  /** The one timestamp of REPEATABLE READ and SERIALIZABLE. */
  #pin: Pin | undefined;
  #reads: SpanSet | undefined;
  #latest: View | undefined;
  #spans: SpanChanges | undefined;
  #hasMovedRows = false;
  #hasWrittenIntents = false;
  /** The sequence number when it last wrote intents. */
  #relievedAt = -1;
  /** How many locks stayed in memory then. They do not count against the budget. */
  #locksKept = 0;
  #ended = false;

  constructor(session: CoordinatedSession, isolation: Isolation) {
    this.isolation = isolation;
    this.session = session;
    this.router = session.services.router;
    this.header = { sessionId: session.owner.id, id: undefined };
    this.sequencer = new Sequencer(session.owner);
  }

  snapshot(): Snapshot {
    if (this.isolation === 'read committed') return this.latestSnapshot();
    const { clock, snapshots, budgets } = this.session.services;
    this.#pin ??= snapshots.pin(clock.now());
    if (this.isolation === 'serializable') this.#reads ??= new SpanSet(budgets.readSpans);
    return this.#view(this.#pin.timestamp, undefined, this.#reads);
  }

  latestSnapshot(): Snapshot {
    const { clock, snapshots } = this.session.services;
    const pin = snapshots.pin(clock.now());
    return this.#view(pin.timestamp, pin, undefined);
  }

  get latest(): View {
    return (this.#latest ??= new View(this, latestTimestamp, latestSequence, undefined, undefined));
  }

  hasRead(key: Key): boolean {
    return this.#reads?.has(key) ?? false;
  }

  lock(target: LockTarget, mode: LockMode, wait: boolean): Task<boolean> {
    return this.session.acquire(target, mode, wait, 'transaction');
  }

  tryLock(target: LockTarget, mode: LockMode): boolean {
    return this.session.services.namedLocks.tryAcquire(this.session.owner, target, mode);
  }

  *lockRow(first: Key, mode: RowLockMode, wait: boolean, seen: Snapshot): Task<LockOutcome> {
    const { session, router, header: txn } = this;
    const timeoutMs = session.lockTimeoutMs;
    const { sequence } = seen as View;
    for (let key = first, timestamp = seen.timestamp, step = -1; ;) {
      const own = this.buffer?.get(key);
      const buffered = own && describeWrites(own, sequence);
      const request = { txn, key, mode, timeoutMs, timestamp, sequence, wait, step, buffered };
      let reply = router.send(key, 'lockRow', request);
      if (reply instanceof Later) reply = yield* router.call(key, 'lockRow', request, reply);
      session.dependOnPosition(reply.position);
      if (reply.kind === 'changed') return { kind: 'changed', key, value: reply.value };
      if (reply.kind !== 'moved') return reply;
      ({ key, step } = reply);
      timestamp = reply.timestamp - 1;
    }
  }

  *lockLatest(key: Key, mode: RowLockMode): Task<Bytes | undefined> {
    const own = this.buffer?.get(key);
    if (own) {
      if (own.value !== undefined) yield* this.lockRow(key, mode, true, this.latest);
      return own.value;
    }
    const request = { txn: this.header, key, mode, timeoutMs: this.session.lockTimeoutMs };
    const reply = yield* this.router.call(key, 'lockLatest', request);
    this.session.dependOnPosition(reply.position);
    return reply.value;
  }

  *insert(key: Key, value: Bytes): Task<Bytes | undefined> {
    const { session, router, header: txn } = this;
    const mode = RowLockMode.update;
    const own = this.buffer?.get(key);
    if (own?.value !== undefined) return own.value;
    if (own) yield* this.lockRow(key, mode, true, this.latest);
    else {
      const request = { txn, key, mode, timeoutMs: session.lockTimeoutMs };
      let reply = router.send(key, 'claim', request);
      if (reply instanceof Later) reply = yield* router.call(key, 'claim', request, reply);
      session.dependOnPosition(reply.position);
      if (reply.value !== undefined) {
        if (this.#reads) yield* this.#refuseIfReadAsAbsent(key, reply.timestamp);
        return reply.value;
      }
    }
    this.put(key, value);
    return undefined;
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
  }

  get overBudget(): boolean {
    const { buffer, session } = this;
    const { bufferKeys, bufferBytes } = session.services.budgets;
    if (session.owner.grantCount - this.#locksKept > bufferKeys) return true;
    return buffer !== undefined && (buffer.keyCount > bufferKeys || buffer.bytes > bufferBytes);
  }

  *relieve(): Task<void> {
    const id = yield* ensureRecord(this);
    if (this.buffer) this.#spans?.noteIntents(this.buffer);
    const writes = this.buffer?.list() ?? [];
    const request = { id, writes, boundaries: this.sequencer.boundaries() };
    const written = yield* this.router.call(
      writes[0]?.key ?? recordKey(id),
      'writeIntents',
      request,
    );
    if (!written) throw new Error('the transaction has already ended');
    this.buffer = undefined;
    this.#hasWrittenIntents ||= writes.length > 0;
    this.#relievedAt = this.sequencer.current;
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
      const id = yield* ensureRecord(this);
      const slice = { keys: keys.slice(start, end), values: values.slice(start, end) };
      created.loaded = true;
      const duplicate = yield* this.router.call(span.start, 'load', { id, span, unique, ...slice });
      if (duplicate >= 0) return start + duplicate;
    }
    return -1;
  }

  savepoint(): Savepoint {
    return this.sequencer.savepoint();
  }

  *rollbackTo({ sequence }: Savepoint): Task<void> {
    const { id } = this.header;
    if (id !== undefined && this.#relievedAt >= sequence) {
      const request = { id, from: sequence, to: this.sequencer.current };
      yield* this.router.call(recordKey(id), 'undoIntents', request);
      this.#relievedAt = sequence - 1;
    }
    this.sequencer.endSavepointsFrom(sequence + 1);
    this.sequencer.advance();
    this.buffer?.undo(sequence);
    this.#spans?.undo(sequence);
    this.session.services.namedLocks.releaseTo(this.session.owner, sequence);
  }

  release({ sequence }: Savepoint): void {
    this.sequencer.endSavepointsFrom(sequence);
  }

  *commit(onCommit?: (timestamp: Timestamp) => void): Task<void> {
    if (this.#ended) throw new Error('the transaction has already ended');
    let committed: Committed | undefined;
    try {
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
    const { id } = this.header;
    if (id !== undefined) this.router.send(recordKey(id), 'abortRecord', { id });
    this.#end();
  }

  #view(timestamp: Timestamp, pin: Pin | undefined, reads: SpanSet | undefined): View {
    const view = new View(this, timestamp, this.sequencer.advance(), pin, reads);
    this.sequencer.snapshots.push(view);
    return view;
  }

  /** Having seen that a key was free, a serial execution could not have found it taken. */
  *#refuseIfReadAsAbsent(key: Key, committedAt: Timestamp): Task<void> {
    if (!this.#pin || committedAt <= this.#pin.timestamp || !this.hasRead(key)) return;
    const then = new View(this, this.#pin.timestamp, 0, undefined, undefined);
    if ((yield* then.get(key)) === undefined) throw new SerializationError();
  }

  *#commitWrites(): Task<Committed | undefined> {
    const { router, header: txn } = this;
    const writes = this.buffer?.list() ?? [];
    const clear = this.#spans?.toClear() ?? noSpans;
    const hasWritten = writes.length > 0 || this.#hasWrittenIntents;
    const reads = hasWritten ? this.#readSet() : undefined;
    if (txn.id === undefined && clear.length === 0) {
      if (!hasWritten) return undefined;
      const request = { txn, writes, reads };
      let reply = router.send(writes[0].key, 'commitWrites', request);
      if (reply instanceof Later) {
        reply = yield* router.call(writes[0].key, 'commitWrites', request, reply);
      }
      if (reply.kind === 'committed') return reply;
      if (reply.kind === 'conflict') throw new SerializationError();
    }
    return yield* commitPrepared(this, reads, clear);
  }

  #readSet(): ReadSet | undefined {
    return this.#reads && this.#pin && { spans: this.#reads.spans, timestamp: this.#pin.timestamp };
  }

  #end(): void {
    this.#ended = true;
    this.buffer = undefined;
    this.#pin?.release();
    const { snapshots } = this.sequencer;
    while (snapshots.length > 0) snapshots[snapshots.length - 1].release();
    this.session.endTransaction();
  }
}
