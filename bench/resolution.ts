/** What resolving a large transaction's intents costs everyone else, measured on the KV layer. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { pino } from 'pino';
import { prefixSpan, type Key } from '../engine/bytes.ts';
import { openNode, runTask, type Node, type NodeOptions } from '../server/node.ts';
import { systemEnvironment } from '../server/system-environment.ts';
import type { TxnSession } from '../txn/api.ts';
import { RowLockMode } from '../txn/lock-modes.ts';
import { firstRange, RangeDirectory } from '../txn/range-directory.ts';
import type { Transport } from '../txn/requests.ts';
import { Resolver } from '../txn/resolver.ts';
import type { Task } from '../txn/task.ts';
import { nextTurn } from '../txn/waits.ts';
import { atLeast, figure, median, percentile, type Benchmark, type Result } from './benchmark.ts';
import { spanLatched } from './span-latch.ts';

const table = prefixSpan('\x10');
const value = 'x'.repeat(100);
const arrivalsPerMs = 2;

function rowKey(row: number): Key {
  return (
    table.start + String.fromCharCode(row >>> 24, (row >>> 16) & 255, (row >>> 8) & 255, row & 255)
  );
}

/** Runs `measure` once a committed transaction has left intents on the even ones of `rows` rows. */
async function withIntents<T>(
  rows: number,
  connect: NodeOptions['connect'],
  measure: (node: Node) => Promise<T>,
): Promise<T> {
  const directory = await mkdtemp(join(tmpdir(), 'latchkey-bench-'));
  const node = await openNode({
    directory,
    durable: true,
    logger: pino({ enabled: false }),
    onFatal: (error) => {
      throw error;
    },
    // One span for the whole transaction, whichever resolver gets it.
    budgets: { intentSpans: 1 },
    connect,
  });
  try {
    const session = node.coordinator.openInternalSession();
    await runTask(loadRows(session, rows));
    await runTask(updateEvenRows(session, rows));
    return await measure(node);
  } finally {
    await node.close();
    await rm(directory, { recursive: true });
  }
}

function* loadRows(session: TxnSession, rows: number): Task<void> {
  const transaction = session.begin('read committed');
  transaction.createSpan(table);
  const keys = Array.from({ length: rows }, (_, row) => rowKey(row));
  yield* transaction.load(table, keys, Array(rows).fill(value), false);
  yield* transaction.commit();
}

function* updateEvenRows(session: TxnSession, rows: number): Task<void> {
  const transaction = session.begin('read committed');
  const snapshot = transaction.snapshot();
  for (let row = 0; row < rows; row += 2) {
    yield* transaction.lockRow(rowKey(row), RowLockMode.noKeyUpdate, true, snapshot);
    transaction.put(rowKey(row), value);
    if (!transaction.overBudget) continue;
    yield* transaction.relieve();
    yield nextTurn(systemEnvironment);
  }
  yield* transaction.relieve();
  yield* transaction.commit();
}

function* pointRequest(node: Node, key: Key, write: boolean): Task<void> {
  const session = node.coordinator.openInternalSession();
  const transaction = session.begin('read committed');
  const snapshot = transaction.snapshot();
  yield* snapshot.get(key);
  if (write) {
    yield* transaction.lockRow(key, RowLockMode.noKeyUpdate, true, snapshot);
    transaction.put(key, value);
  }
  yield* transaction.commit();
  const durability = session.durability();
  if (durability) yield durability;
  session.close();
}

interface OddKeyRun {
  readonly p99Ms: number;
  readonly latchWaits: number;
  readonly resolvedInMs: number;
}

/**
 * Reads and writes arrive in turn at a fixed rate, and each is timed from when it was due. Clients
 * that waited for their replies would hide a stall behind a handful of slow samples.
 */
async function useOddKeys(node: Node, rows: number): Promise<OddKeyRun> {
  const waitsBefore = node.coordinator.counters('resolver').latch_waits;
  const startedMs = performance.now();
  const requests: Promise<number>[] = [];
  do {
    await delay(1);
    while (requests.length < (performance.now() - startedMs) * arrivalsPerMs) {
      const dueMs = startedMs + requests.length / arrivalsPerMs;
      const key = rowKey(2 * Math.floor((Math.random() * rows) / 2) + 1);
      const request = runTask(pointRequest(node, key, requests.length % 2 === 0));
      requests.push(request.then(() => performance.now() - dueMs));
    }
  } while (node.coordinator.counters('resolver').unresolved_transactions > 0);
  const resolvedInMs = performance.now() - startedMs;
  const p99Ms = percentile(await Promise.all(requests), 0.99);
  const latchWaits = node.coordinator.counters('resolver').latch_waits - waitsBefore;
  return { p99Ms, latchWaits, resolvedInMs };
}

async function oddKeys(rows: number, rounds: number): Promise<Result[]> {
  const connects = [undefined, spanLatched('whole span'), spanLatched('each chunk')];
  const runs: OddKeyRun[][] = connects.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, connect] of connects.entries()) {
      runs[index].push(await withIntents(rows, connect, (node) => useOddKeys(node, rows)));
    }
  }
  const medians = (field: keyof OddKeyRun): number[] =>
    runs.map((same) => median(same.map((run) => run[field])));
  const [ours, whole, chunked] = medians('p99Ms');
  const [, wholeWaits, chunkedWaits] = medians('latchWaits').map(figure);
  const [oursMs, wholeMs, chunkedMs] = medians('resolvedInMs').map(figure);
  const waits = Math.max(...runs[0].map((run) => run.latchWaits));
  const work = `odd keys while ${figure(rows / 2)} intents resolve`;
  const measured = `${figure(ours)} ms`;
  return [
    {
      work: `${work}: p99`,
      measured,
      baseline: `span latch ${figure(whole)} ms`,
      ...atLeast(whole / ours, 10),
    },
    {
      work: `${work}: p99`,
      measured,
      baseline: `chunked span latch ${figure(chunked)} ms`,
      ratio: chunked / ours,
    },
    {
      work: `${work}: latch waits`,
      measured: figure(waits),
      baseline: `span latch ${wholeWaits}, chunked ${chunkedWaits}`,
      target: { text: 'none', met: waits === 0 },
    },
    {
      work: `${work}: time to resolve`,
      measured: `${oursMs} ms`,
      baseline: `span latch ${wholeMs} ms, chunked ${chunkedMs} ms`,
    },
  ];
}

/** Resolves the transaction's span again and again, after its resolution has reached LMDB. */
function resolveAgain(rows: number): Promise<{ micros: number; latches: number; entries: number }> {
  let transport: Transport;
  let id = '';
  const connect: NodeOptions['connect'] = (server) =>
    (transport = {
      send(range, kind, request) {
        if (kind === 'commitRecord') id = (request as { txn: { id: string } }).txn.id;
        return server.send(range, kind, request);
      },
    });
  return withIntents(rows, connect, async (node) => {
    await runTask(node.idle());
    await new Promise((resolve) => node.store.checkpoint(resolve));
    const latchCount = (): number => {
      const counters = node.coordinator.counters('resolver');
      return counters.point_latches + counters.span_latches;
    };
    const [latches, position] = [latchCount(), node.store.log.last];
    const resolver = new Resolver(systemEnvironment, new RangeDirectory([firstRange]), transport);
    const times: number[] = [];
    for (let repeat = 0; repeat < 5000; repeat++) {
      const startedMs = performance.now();
      await runTask(resolver.resolve(id, table));
      times.push((performance.now() - startedMs) * 1000);
    }
    const entries = node.store.log.last - position;
    return { micros: median(times), latches: latchCount() - latches, entries };
  });
}

async function resolvedSpan(rows: number): Promise<Result[]> {
  const few = Math.ceil(rows / 1000);
  const large = await resolveAgain(rows);
  const small = await resolveAgain(few);
  const [latches, entries] = [small.latches + large.latches, small.entries + large.entries];
  const ratio = large.micros / small.micros;
  return [
    {
      work: 'a resolved span: write latches, log entries',
      measured: `${latches}, ${entries}`,
      target: { text: 'none', met: latches + entries === 0 },
    },
    {
      work: `a resolved span of ${figure(rows)} rows: time`,
      measured: `${figure(large.micros)} µs`,
      baseline: `${figure(few)} rows ${figure(small.micros)} µs`,
      ratio,
      target: { text: 'the same, within 2x', met: ratio <= 2 },
    },
  ];
}

export const resolution: Benchmark = {
  name: 'resolution',
  async run({ rounds, size }) {
    const rows = 2 * Math.ceil(500_000 * size);
    return [...(await resolvedSpan(rows)), ...(await oddKeys(rows, rounds))];
  },
};
