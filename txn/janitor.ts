import type { Span } from '../engine/bytes.ts';
import { BackgroundJob } from './background-job.ts';
import type { RangeContext } from './range/context.ts';
import type { TransactionRecord } from './range/records.ts';
import type { Resolver } from './resolver.ts';
import type { Task } from './task.ts';
import { interruptible, nextTurn, sleep } from './waits.ts';

/** Bounds the erasures that are queued in the backing store. */
const slicesPerSync = 64;

/**
 * Cleans up after finished transactions: resolves their intents, clears the spans that they leave
 * unused, and only then removes their records. Records are resolved in the order in which they
 * ended, so no earlier transaction's intent can land in a span after it has been cleared.
 */
export class Janitor {
  readonly counters = { transactions: 0, spans_cleared: 0 };
  readonly #context: RangeContext;
  readonly #resolver: Resolver;
  readonly #resolving: BackgroundJob<TransactionRecord>;
  readonly #clearing: BackgroundJob<TransactionRecord>;

  constructor(context: RangeContext, resolver: Resolver, onFatal: (error: Error) => void) {
    const { environment } = context;
    this.#context = context;
    this.#resolver = resolver;
    this.#resolving = new BackgroundJob(environment, (ended) => this.#resolve(ended), onFatal);
    this.#clearing = new BackgroundJob(environment, (ended) => this.#clear(ended), onFatal);
  }

  add(record: TransactionRecord): void {
    this.#resolving.add(record);
  }

  *idle(): Task<void> {
    yield* this.#resolving.idle();
    yield* this.#clearing.idle();
  }

  *stop(): Task<void> {
    yield* this.#resolving.stop();
    yield* this.#clearing.stop();
  }

  *#resolve(ended: TransactionRecord[]): Task<void> {
    const { records } = this.#context;
    for (const record of ended) {
      for (const span of record.intentSpans.spans) yield* this.#resolver.resolve(record.id, span);
      this.counters.transactions++;
      records.markResolved(record);
      if (record.clear.length > 0) this.#clearing.add(record);
      else records.remove(record);
    }
  }

  *#clear(resolved: TransactionRecord[]): Task<void> {
    const { environment, budgets, store, records } = this.#context;
    yield sleep(environment, budgets.clearDelayMs);
    // A snapshot from before the commit may still read what it dropped.
    const due: TransactionRecord[] = [];
    for (const record of resolved) {
      if (record.status === 'aborted' || record.timestamp <= store.snapshots.oldest)
        due.push(record);
      else this.#clearing.add(record);
    }
    if (due.length === 0) return;
    yield interruptible((wake) => store.checkpoint(wake));
    const sync = interruptible((wake) => store.syncBacking(wake));
    let slices = 0;
    for (const span of due.flatMap((record) => record.clear)) {
      for (let rest: Span | undefined = span; rest;) {
        rest = store.eraseSlice(rest);
        yield ++slices % slicesPerSync === 0 ? sync : nextTurn(environment);
      }
      this.counters.spans_cleared++;
    }
    yield sync;
    for (const record of due) records.remove(record);
  }
}
