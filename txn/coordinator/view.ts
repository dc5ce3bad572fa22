import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import { coveredSpan, cutPage, type Page, type ScanBounds } from '../../engine/page.ts';
import type { Snapshot, Timestamp } from '../api.ts';
import { andThen, finished } from '../eager.ts';
import type { RowLockMode } from '../lock-modes.ts';
import { Later, sameSite, type LockReply, type ValueReply } from '../requests.ts';
import type { SpanSet } from '../span-set.ts';
import type { Task } from '../task.ts';
import { writeBelow } from '../write.ts';
import { getFromSites } from './key-batches.ts';
import type { ReadTime } from './read-time.ts';
import type { CoordinatedTransaction } from './transaction.ts';

const widestRetry = 1024;

/** Reads the ranges at one time, beneath the transaction's writes below one sequence number. */
export class View implements Snapshot {
  readonly sequence: number;
  readonly time: ReadTime;
  /** Set while the next `get` is to take this lock as well, if it asks another node. */
  lockWanted: { readonly mode: RowLockMode; readonly exact: boolean } | undefined;
  /** What came of that, until the `lockRow` that it stands in for. */
  #lockTaken:
    { readonly key: Key; readonly mode: RowLockMode; readonly reply: LockReply } | undefined;
  readonly #transaction: CoordinatedTransaction;
  readonly #ownsTime: boolean;
  /** Where SERIALIZABLE notes what it has read. */
  readonly #reads: SpanSet | undefined;

  constructor(
    transaction: CoordinatedTransaction,
    time: ReadTime,
    sequence: number,
    ownsTime: boolean,
    reads: SpanSet | undefined,
  ) {
    this.sequence = sequence;
    this.#transaction = transaction;
    this.time = time;
    this.#ownsTime = ownsTime;
    this.#reads = reads;
  }

  get timestamp(): Timestamp {
    return this.time.timestamp;
  }

  get(key: Key): Task<Bytes | undefined> {
    const { sequence, time } = this;
    const { buffer, header, router } = this.#transaction;
    if (this.lockWanted) return this.#getAndLock(key, this.lockWanted);
    const own = buffer && writeBelow(buffer.get(key), sequence);
    if (own) return finished(own.value);
    if (time.mustWait) return this.#getAfterWindow(key);
    const request = { txn: header, key, timestamp: time.limit, sequence };
    const reply = router.send(key, 'get', request);
    if (!(reply instanceof Later)) return finished(this.#accept(key, reply));
    return andThen(router.call(key, 'get', request, reply), (late) => this.#accept(key, late));
  }

  *#getAfterWindow(key: Key): Task<Bytes | undefined> {
    yield* this.time.waitOutWindow(this.#transaction.session.services);
    return yield* this.get(key);
  }

  #accept(key: Key, { value, timestamp, position }: ValueReply): Bytes | undefined {
    this.time.accept(timestamp);
    this.#transaction.session.dependOnPosition(position);
    this.#reads?.addKey(key);
    return value;
  }

  *#getAndLock(
    key: Key,
    { mode, exact }: NonNullable<View['lockWanted']>,
  ): Task<Bytes | undefined> {
    const { branches, buffer, header: txn, router, session } = this.#transaction;
    const { time, sequence } = this;
    const { peers } = session.services;
    this.lockWanted = undefined;
    if (!peers || buffer?.get(key) || sameSite(router.ranges.rangeOf(key), peers.self))
      return yield* this.get(key);
    if (time.mustWait) yield* time.waitOutWindow(session.services);
    const reply = yield* branches.call(key, 'getAndLock', {
      txn,
      key,
      mode,
      timeoutMs: session.lockTimeoutMs,
      timestamp: time.limit,
      sequence,
      snapshotTimestamp: time.timestamp,
      exact,
    });
    this.#lockTaken = reply.lock && { key, mode, reply: reply.lock };
    return this.#accept(key, reply);
  }

  /** The reply to this `lockRow`, if the `get` before it has brought that along. */
  takeLock(key: Key, mode: RowLockMode): LockReply | undefined {
    const taken = this.#lockTaken;
    this.#lockTaken = undefined;
    return taken?.key === key && taken.mode === mode ? taken.reply : undefined;
  }

  *getAll(keys: readonly Key[], lock: boolean): Task<(Bytes | undefined)[]> {
    const { buffer, session } = this.#transaction;
    const { time, sequence } = this;
    if (time.mustWait) yield* time.waitOutWindow(session.services);
    const own = keys.map((key) => writeBelow(buffer?.get(key), sequence));
    const asked = keys.filter((_, index) => !own[index]);
    const { found, timestamp } = yield* getFromSites(this.#transaction, asked, {
      timestamp: time.limit,
      sequence,
      lock,
    });
    time.accept(timestamp);
    for (const key of asked) this.#reads?.addKey(key);
    return keys.map((key, index) => (own[index] ? own[index].value : found.get(key)));
  }

  *scan(span: Span, limit: number, reverse: boolean): Task<Page> {
    if (span.start >= span.end) return { keys: [], values: [], rest: undefined };
    const bounds = { span, limit, reverse };
    let page = yield* this.#scanOnce(bounds);
    // The transaction's own deletions can empty a short page, and many may lie ahead.
    for (
      let wider = 4 * limit;
      page.keys.length === 0 && page.rest && wider <= widestRetry;
      wider *= 4
    ) {
      page = cutPage(yield* this.#scanOnce({ span: page.rest, limit: wider, reverse }), bounds);
    }
    this.#reads?.add(coveredSpan(bounds, page.rest));
    return page;
  }

  *#scanOnce({ span, limit, reverse }: ScanBounds): Task<Page> {
    const { sequence } = this;
    const { header, router, session } = this.#transaction;
    const { time } = this;
    if (time.mustWait) yield* time.waitOutWindow(session.services);
    const request = { txn: header, span, limit, reverse, timestamp: time.limit, sequence };
    const key = reverse ? span.end : span.start;
    let reply = router.send(key, 'scan', request);
    if (reply instanceof Later) reply = yield* router.call(key, 'scan', request, reply);
    time.accept(reply.timestamp);
    session.dependOnPosition(reply.position);
    return this.#transaction.buffer?.overlay(reply, request, sequence) ?? reply;
  }

  release(): void {
    if (this.#ownsTime) this.time.release();
    this.#transaction.sequencer.endSnapshot(this);
  }
}
