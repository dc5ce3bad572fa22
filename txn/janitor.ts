import type { Span } from '../engine/bytes.ts';
import { BackgroundJob } from './background-job.ts';
import type { RangeContext } from './range/context.ts';
import type { TransactionRecord } from './range/records.ts';
import { resolveIntents } from './range/resolution.ts';
import { Later } from './requests.ts';
import type { Resolver } from './resolver.ts';
import type { Router } from './router.ts';
import type { Task } from './task.ts';
import { interruptible, nextTurn, Signal, sleep } from './waits.ts';

/** Bounds the erasures that are queued in the backing store. */
const slicesPerSync = 64;
/** Between two slices of an erasure that is in no hurry, while the node has other work. */
const busyPause = { msMin: 100, msMax: 2000, factor: 20 };

/**
 * Cleans up after finished transactions: resolves their intents, clears the spans that they leave
 * unused, and only then removes their records. Records are resolved in the order in which they
 * ended, so no earlier transaction's intent can land in a span after it has been cleared.
 */
export class Janitor {
  readonly counters = { transactions: 0, spans_cleared: 0 };
  readonly #context: RangeContext;
  readonly #resolver: Resolver;
  readonly #router: Router;
  readonly #resolving: BackgroundJob<TransactionRecord>;
  readonly #clearing: BackgroundJob<TransactionRecord>;
  readonly #progress = new Signal();
  #queuedCount = 0;
  #resolvedCount = 0;

  constructor(
    context: RangeContext,
    resolver: Resolver,
    router: Router,
    onFatal: (error: Error) => void,
  ) {
    const { environment } = context;
    this.#context = context;
    this.#resolver = resolver;
    this.#router = router;
    this.#resolving = new BackgroundJob(environment, (ended) => this.#resolve(ended), onFatal);
    this.#clearing = new BackgroundJob(environment, (ended) => this.#clear(ended), onFatal);
  }

  add(record: TransactionRecord): void {
    const { id, keys, unusedSpans } = record;
    // A commit across nodes is mostly small, and needs neither a scan nor a place in the queue.
    if (this.#context.replicated && keys && unusedSpans.length === 0) {
      const resolved = resolveIntents(this.#context, { id, keys: [...keys] });
      if (!(resolved instanceof Later)) return this.#finish(record);
    }
    this.#queuedCount++;
    this.#resolving.add(record);
  }

  /** Waits for the intents of the transactions that have ended so far, and for no later ones. */
  *catchUp(): Task<void> {
    for (const due = this.#queuedCount; this.#resolvedCount < due;) yield this.#progress.wait;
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
    for (const record of ended) {
      for (const span of record.intentSpans.spans) yield* this.#resolver.resolve(record.id, span);
      this.#finish(record);
      this.#resolvedCount++;
      this.#progress.notify();
    }
  }

  #finish(record: TransactionRecord): void {
    const { records } = this.#context;
    this.counters.transactions++;
    records.markResolved(record);
    if (record.unusedSpans.length > 0) this.#clearing.add(record);
    else records.remove(record);
  }

  *#clear(resolved: TransactionRecord[]): Task<void> {
    const { environment, budgets, store, records, replicated } = this.#context;
    yield sleep(environment, budgets.clearDelayMs);
    // A snapshot from before the commit may still read what it dropped.
    const due: TransactionRecord[] = [];
    for (const record of resolved) {
      const isDue = record.status === 'aborted' || record.timestamp <= store.snapshots.oldest;
      if (isDue) due.push(record);
      else this.#clearing.add(record);
    }
    if (due.length === 0) return;
    const spans = due.flatMap((record) => record.unusedSpans);
    yield* replicated ? this.#eraseLogged(spans) : this.#eraseDirectly(spans);
    this.counters.spans_cleared += spans.length;
    for (const record of due) records.remove(record);
  }

  *#eraseLogged(spans: readonly Span[]): Task<void> {
    for (const span of spans) {
      for (let rest: Span | undefined = span; rest;) {
        ({ rest } = yield* this.#router.call(rest.start, 'erase', { span: rest }));
        yield nextTurn(this.#context.environment);
      }
    }
  }

  /**
   * Beside other work it takes its time. Once more spans are waiting, it frees keys at least as fast
   * as others write them, so unused spans cannot pile up.
   */
  *#eraseDirectly(spans: readonly Span[]): Task<void> {
    const { environment, store, budgets } = this.#context;
    const { counters } = store;
    yield interruptible((wake) => store.checkpoint(wake));
    const sync = interruptible((wake) => store.syncBacking(wake));
    const writtenBefore = counters.keys;
    let slices = 0;
    for (const span of spans) {
      for (let rest: Span | undefined = span; (rest = store.eraseSlice(rest));) {
        const workBefore = counters.keys + counters.reads;
        yield ++slices % slicesPerSync === 0 ? sync : nextTurn(environment);
        const isBehind = slices * budgets.sliceKeys < counters.keys - writtenBefore;
        if (isBehind && this.#clearing.hasBacklog) continue;
        if (counters.keys + counters.reads === workBefore) continue;
        // What a slice costs the backing store grows with the free space that it has to manage.
        const startedMs = environment.monotonicMs();
        yield sync;
        const tookMs = environment.monotonicMs() - startedMs;
        yield sleep(
          environment,
          Math.min(busyPause.msMax, busyPause.msMin + busyPause.factor * tookMs),
        );
      }
      yield nextTurn(environment);
    }
    yield sync;
  }
}
