/** What a hot row costs the deadlock detector, by protocol version and number of waiters. */
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { DeadlockDetector } from '../txn/deadlock/detector.ts';
import type { ProtocolVersion } from '../txn/deadlock/messages.ts';
import { RowLockMode } from '../txn/lock-modes.ts';
import { LockOwner, LockTable } from '../txn/locks/lock-table.ts';
import { figure, type Benchmark, type Result } from './benchmark.ts';

const queueLengths = [10, 100, 1000, 10_000];
const { update } = RowLockMode;

/** Messages, edge changes and nodes visited. */
type Counts = number[];

interface Cost {
  readonly counts: Counts;
  readonly microseconds: number;
}

/** A row with a queue, whose length stays the same as each holder commits and queues again. */
class HotRow {
  readonly #table = new LockTable();
  readonly #detector: DeadlockDetector;
  #holder = new LockOwner(0);

  constructor(version: ProtocolVersion) {
    const { reporter } = this.#table;
    const term = { version, epoch: reporter.epoch + 1 };
    this.#detector = new DeadlockDetector(term, (_source, notice) => reporter.receive(notice));
    // An unbounded outbox, or replays would hide how many messages version 1 needs.
    const outboxMax = Infinity;
    reporter.connect({
      ...term,
      source: 0,
      outboxMax,
      send: (sent) => this.#detector.receive(sent),
    });
    this.#table.tryAcquire(this.#holder, 'row', 'hot', update);
  }

  /** Makes `owner` block somebody elsewhere, so that the detector cannot skip its search. */
  entangle(owner: LockOwner = this.#holder): void {
    const name = String(owner.id);
    this.#table.tryAcquire(owner, 'advisory', name, update, 'session');
    this.#table.acquire(new LockOwner(-1 - owner.id), 'advisory', name, update)(() => {});
  }

  wait(owner: LockOwner): void {
    this.#table.acquire(owner, 'row', 'hot', update)(() => (this.#holder = owner));
  }

  /** The mean cost of a handoff, and of a new wait. */
  measure(turns: number): Cost[] {
    const totals = [0, 1].map(() => ({ counts: [0, 0, 0], microseconds: 0 }));
    for (let turn = 0; turn < turns; turn++) {
      const owner = this.#holder;
      const steps = [() => this.#table.releaseTransaction(owner), () => this.wait(owner)];
      steps.forEach((step, index) => {
        const before = this.#counts();
        const start = performance.now();
        step();
        totals[index].microseconds += (performance.now() - start) * 1000;
        this.#counts().forEach((count, at) => (totals[index].counts[at] += count - before[at]));
      });
    }
    return totals.map(({ counts, microseconds }) => ({
      counts: counts.map((count) => count / turns),
      microseconds: microseconds / turns,
    }));
  }

  #counts(): Counts {
    const { edge_changes, nodes_visited } = this.#detector.counters;
    return [this.#table.reporter.counters().messages, edge_changes, nodes_visited];
  }
}

function costs(version: ProtocolVersion, waiters: number): Cost[] {
  const row = new HotRow(version);
  row.entangle();
  for (let id = 1; id <= waiters; id++) {
    const owner = new LockOwner(id);
    row.entangle(owner);
    row.wait(owner);
  }
  const turns = version === 2 ? 20_000 : Math.ceil(100_000 / waiters);
  row.measure(turns);
  return row.measure(turns);
}

/** Heap in the lock table and the detector together. */
function bytesPerWaiter(version: ProtocolVersion): number {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as () => void;
  const owners = Array.from({ length: 10_000 }, (_, index) => new LockOwner(index + 1));
  const row = new HotRow(version);
  collect();
  const before = process.memoryUsage().heapUsed;
  for (const owner of owners) row.wait(owner);
  collect();
  const grown = process.memoryUsage().heapUsed - before;
  // Using the row keeps it alive through the collection.
  row.measure(1);
  return grown / owners.length;
}

function describe({ counts: [messages, edges, nodes], microseconds }: Cost): string {
  return `${figure(messages)} / ${figure(edges)} / ${figure(nodes)} in ${figure(microseconds)} µs`;
}

export const detector: Benchmark = {
  name: 'detector',
  async run() {
    const runs = queueLengths.map((waiters) => ({
      waiters,
      v2: costs(2, waiters),
      v1: costs(1, waiters),
    }));
    const results = ['handoff', 'new wait'].flatMap((event, index) =>
      runs.map(({ waiters, v2, v1 }): Result => ({
        work: `messages / edge changes / nodes visited per ${event}, ${figure(waiters)} waiters`,
        measured: describe(v2[index]),
        baseline: `V1 ${describe(v1[index])}`,
        target: {
          text: 'constant counts',
          met: v2[index].counts.every((count, at) => count === runs[0].v2[index].counts[at]),
        },
      })),
    );
    results.push({
      work: 'memory per waiter, 10,000 waiters',
      measured: `${figure(bytesPerWaiter(2))} bytes`,
      baseline: `V1 ${figure(bytesPerWaiter(1))} bytes`,
    });
    return results;
  },
};
