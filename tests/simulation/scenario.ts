import type { Isolation } from '../../txn/api.ts';
import type { Budgets } from '../../txn/budgets.ts';
import type { Random } from './random.ts';
import { statementKinds, type StatementKind } from './workload.ts';

export interface Scenario {
  readonly lives: number;
  readonly clients: number;
  /** For each client in each life. */
  readonly transactions: number;
  readonly statementsMax: number;
  readonly statementWeights: Record<StatementKind, number>;
  readonly savepointChance: number;
  readonly keyCount: number;
  readonly isolations: Isolation[];
  readonly lockTimeoutsMs: number[];
  readonly thinkMs: number;
  readonly logLatencyMs: number;
  readonly storeLatencyMs: number;
  /** Of a request being held up on its way to its range. */
  readonly delayChance: number;
  /** Of an interrupt, a change of ranges or detector, or a clock step, after each event. */
  readonly upsetChance: number;
  readonly budgets: Budgets;
}

/** Each run leaves some features out and overdoes others, which reaches more than an even mix. */
export function drawScenario(random: Random): Scenario {
  const weights = statementKinds.map((kind) => [kind, random.pick([0, 1, 1, 4])]);
  const statementWeights = Object.fromEntries(weights) as Record<StatementKind, number>;
  statementWeights.insert += 2;
  statementWeights.update += 1;
  statementWeights.rebuild /= 4;
  const levels: Isolation[] = ['read committed', 'repeatable read', 'serializable'];
  return {
    lives: random.integer(1, 4),
    clients: random.integer(2, 6),
    transactions: random.integer(3, 9),
    statementsMax: random.pick([2, 5, 10]),
    statementWeights,
    savepointChance: random.pick([0, 0.15, 0.5]),
    keyCount: random.pick([3, 6, 12, 27]),
    isolations: random.pick([levels, levels, ['read committed'], ['serializable']]),
    lockTimeoutsMs: random.pick([[0], [0], [0, 0, 1, 10]]),
    thinkMs: random.pick([0.05, 0.5]),
    logLatencyMs: random.pick([0.05, 1, 5]),
    storeLatencyMs: random.pick([0.05, 1, 5]),
    delayChance: random.pick([0, 0.05, 0.3]),
    upsetChance: random.pick([0, 0.01, 0.04]),
    budgets: {
      memtableBytes: random.pick([300, 2000, 1 << 20]),
      segmentBytes: random.pick([100, 1000, 1 << 20]),
      sliceKeys: random.pick([1, 3, 1024]),
      scanCacheBytes: random.pick([0, 2000, 1 << 20]),
      blockKeys: random.pick([2, 8, 64]),
      bufferKeys: random.pick([0, 1, 3, 4096]),
      bufferBytes: random.pick([300, 1 << 20]),
      intentSpans: random.pick([2, 4, 256]),
      readSpans: random.pick([2, 4096]),
      resolveKeys: random.pick([1, 2, 256]),
      packKeysMin: random.pick([1, 1, 2, 16]),
      packsMax: random.pick([2, 1000]),
      clearDelayMs: random.pick([0.5, 20]),
    },
  };
}
