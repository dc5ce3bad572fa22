import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import { coveredSpan, type Page } from '../../engine/page.ts';
import type { Pin } from '../../engine/snapshots.ts';
import type { Snapshot, Timestamp } from '../api.ts';
import { Later } from '../requests.ts';
import type { SpanSet } from '../span-set.ts';
import type { Task } from '../task.ts';
import { writeBelow } from '../write.ts';
import type { CoordinatedTransaction } from './transaction.ts';

/** Reads the ranges at one timestamp, beneath the transaction's writes below one sequence number. */
export class View implements Snapshot {
  readonly timestamp: Timestamp;
  readonly sequence: number;
  readonly #transaction: CoordinatedTransaction;
  readonly #pin: Pin | undefined;
  /** Where SERIALIZABLE notes what it has read. */
  readonly #reads: SpanSet | undefined;

  constructor(
    transaction: CoordinatedTransaction,
    timestamp: Timestamp,
    sequence: number,
    pin: Pin | undefined,
    reads: SpanSet | undefined,
  ) {
    this.timestamp = timestamp;
    this.sequence = sequence;
    this.#transaction = transaction;
    this.#pin = pin;
    this.#reads = reads;
  }

  *get(key: Key): Task<Bytes | undefined> {
    const { timestamp, sequence } = this;
    const { buffer, header, router, session } = this.#transaction;
    const own = buffer && writeBelow(buffer.get(key), sequence);
    if (own) return own.value;
    const request = { txn: header, key, timestamp, sequence };
    let reply = router.send(key, 'get', request);
    if (reply instanceof Later) reply = yield* router.call(key, 'get', request, reply);
    session.dependOnPosition(reply.position);
    this.#reads?.addKey(key);
    return reply.value;
  }

  *scan(span: Span, limit: number, reverse: boolean): Task<Page> {
    if (span.start >= span.end) return { keys: [], values: [], rest: undefined };
    const { timestamp, sequence } = this;
    const { header, router, session } = this.#transaction;
    const request = { txn: header, span, limit, reverse, timestamp, sequence };
    const reply = yield* router.call(reverse ? span.end : span.start, 'scan', request);
    session.dependOnPosition(reply.position);
    const page = this.#transaction.buffer?.overlay(reply, request, sequence) ?? reply;
    this.#reads?.add(coveredSpan(request, page.rest));
    return page;
  }

  release(): void {
    this.#pin?.release();
    this.#transaction.sequencer.endSnapshot(this);
  }
}
