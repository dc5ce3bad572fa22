/**
 * Makes a finished transaction's intents permanent, or removes them, without latching the spans
 * that they lie in. It repeats two steps in bounded chunks:
 *
 * 1. Scan the intent keyspace for the transaction's keys, holding no latch.
 * 2. Take point latches on just those keys, resolve them as one log entry, release.
 *
 * Anything may happen between the two, so step 2 checks the range's generation and each intent's
 * owner again. Nobody waits for this work: readers look through a finished transaction's intents,
 * and writers resolve the ones that they meet.
 */
import type { Key, Span } from '../engine/bytes.ts';
import type { Environment } from '../engine/environment.ts';
import type { RangeDirectory } from './range-directory.ts';
import type { RangeDescriptor, Transport, TxnId } from './requests.ts';
import { again, settle } from './router.ts';
import type { Task } from './task.ts';
import { nextTurn } from './waits.ts';

export class Resolver {
  readonly counters = {
    spans: 0,
    chunks: 0,
    empty_chunks: 0,
    repeated_chunks: 0,
    intents_found: 0,
    intents_resolved: 0,
  };
  readonly #environment: Environment;
  readonly #ranges: RangeDirectory;
  readonly #transport: Transport;

  constructor(environment: Environment, ranges: RangeDirectory, transport: Transport) {
    this.#environment = environment;
    this.#ranges = ranges;
    this.#transport = transport;
  }

  /** A chunk ends with its range, so each range resolves its own part, once. */
  *resolve(id: TxnId, span: Span): Task<void> {
    this.counters.spans++;
    for (let rest: Span | undefined = span; rest;) rest = yield* this.#resolveChunk(id, rest);
  }

  /** Returns what is left of the span. */
  *#resolveChunk(id: TxnId, span: Span): Task<Span | undefined> {
    const range = this.#ranges.rangeOf(span.start);
    const found = yield* settle(this.#transport.send(range, 'findIntents', { id, span }));
    if (found === again) return span;
    this.counters.chunks++;
    this.counters.intents_found += found.keys.length;
    if (found.keys.length === 0) this.counters.empty_chunks++;
    yield nextTurn(this.#environment);
    if (found.keys.length === 0) return found.rest;
    return (yield* this.#resolveKeys(range, id, found.keys)) ? found.rest : span;
  }

  /** False if the range has changed or could not take the write, and the chunk must be redone. */
  *#resolveKeys(range: RangeDescriptor, id: TxnId, keys: readonly Key[]): Task<boolean> {
    const resolved = yield* settle(this.#transport.send(range, 'resolveIntents', { id, keys }));
    if (resolved === again) {
      this.counters.repeated_chunks++;
      return false;
    }
    this.counters.intents_resolved += resolved;
    yield nextTurn(this.#environment);
    return true;
  }
}
