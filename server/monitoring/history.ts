import { createHistogram } from 'node:perf_hooks';
import type { SqlServer } from '../../sql/session/sql-server.ts';
import type { Sample } from './report.ts';

const intervalMs = 1000;
const samplesMax = 300;

/** The last five minutes, so that the page has something to plot as soon as it opens. */
export class History {
  readonly samples: Sample[] = [];
  readonly #microseconds = createHistogram();
  readonly #timer: NodeJS.Timeout;
  #last = { atMs: performance.now(), commits: 0, rollbacks: 0, intentsResolved: 0 };

  constructor(current: () => SqlServer | undefined) {
    this.#timer = setInterval(() => this.#sample(current()), intervalMs).unref();
  }

  observeRequest(durationMs: number): void {
    this.#microseconds.record(Math.ceil(durationMs * 1000) || 1);
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #sample(sql: SqlServer | undefined): void {
    const resolver = sql?.coordinator.counters('resolver');
    const last = this.#last;
    const now = (this.#last = {
      atMs: performance.now(),
      commits: sql?.transactions.committed ?? 0,
      rollbacks: sql?.transactions.rolledBack ?? 0,
      intentsResolved: resolver?.intents_resolved ?? 0,
    });
    // The totals start again when a node rejoins its cluster.
    const rate = (count: number): number =>
      Math.round((Math.max(count, 0) * 1000) / (now.atMs - last.atMs));
    const latency = this.#microseconds;
    const percentile = (rank: number): number | null =>
      latency.count > 0 ? latency.percentile(rank) / 1000 : null;
    const length = this.samples.push({
      at: Date.now(),
      commits: rate(now.commits - last.commits),
      rollbacks: rate(now.rollbacks - last.rollbacks),
      requests: rate(latency.count),
      p50: percentile(50),
      p99: percentile(99),
      unresolvedTransactions: resolver?.unresolved_transactions ?? 0,
      intentsResolved: rate(now.intentsResolved - last.intentsResolved),
      window: sql?.coordinator.cluster?.mesh.uncertainty.report().windowMs ?? 0,
    });
    if (length > samplesMax) this.samples.shift();
    latency.reset();
  }
}
