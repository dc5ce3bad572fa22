import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import { coveredSpan, cutPage, type Page, type ScanBounds } from '../../engine/page.ts';
import type { Snapshot, Timestamp } from '../api.ts';
import { andThen, finished } from '../eager.ts';
import { Later, type ValueReply } from '../requests.ts';
import type { SpanSet } from '../span-set.ts';
import type { Task } from '../task.ts';
import { writeBelow } from '../write.ts';
import type { ReadTime } from './read-time.ts';
import type { CoordinatedTransaction } from './transaction.ts';

const widestRetry = 1024;

/** Reads the ranges at one time, beneath the transaction's writes below one sequence number. */
export class View implements Snapshot {
  readonly sequence: number;
  readonly time: ReadTime;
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
