/** The uncertainty window and the restarts that it causes, on real nodes in simulated time. */
import { TestCluster } from '../tests/cluster/test-cluster.ts';
import { World } from '../tests/mesh/world.ts';
import { key, keys, table } from '../tests/txn/test-node.ts';
import type { Snapshot } from '../txn/api.ts';
import { defaultMeshSettings } from '../txn/cluster/mesh-settings.ts';
import { ReadRestartError } from '../txn/errors.ts';
import { RowLockMode } from '../txn/lock-modes.ts';
import type { Task } from '../txn/task.ts';
import { sleep } from '../txn/waits.ts';
import { atLeast, figure, type Benchmark, type Result } from './benchmark.ts';

const clocks = [{ skewMs: 0 }, { skewMs: 1 }, { skewMs: 2 }];
const { maxClockOffsetMs } = defaultMeshSettings;
const rows = 3000;
const writesPerSecond = 20;
const readersPerNode = 3;

type Scheme = 'bound' | 'maximum offset' | 'first observed';
type Member = ReturnType<TestCluster['add']>;
type Statement = (snapshot: Snapshot, member: Member) => Task<void>;

/** The widest that any node's window gets, with a statement on each every `gapMs`. */
function widestWindowMs(roundTripMs: number, gapMs: number): number {
  const world = new World();
  Object.assign(world.links.faults, { latencyMs: roundTripMs / 2, jitterMs: 0 });
  const nodes = world.cluster(...clocks);
  let widest = 0;
  for (let step = -100; step < 1000; step++) {
    for (const { mesh } of nodes) {
      const windowMs = (mesh.uncertainty.limit() - mesh.clock.now()) / 1000;
      if (step >= 0) widest = Math.max(widest, windowMs);
    }
    world.runFor(gapMs);
  }
  return widest;
}

function windowResult(work: string, windowMs: number): Result {
  const baseline = `maximum offset ${maxClockOffsetMs} ms`;
  return { work, measured: `${figure(windowMs)} ms`, baseline, ratio: maxClockOffsetMs / windowMs };
}

/** Reads the table in 30 pages, and spends 15 ms on each. */
function* longScan(snapshot: Snapshot, { machine }: Member): Task<void> {
  for (let span: typeof table | undefined = table; span;) {
    span = (yield* snapshot.scan(span, rows / 30, false)).rest;
    yield sleep(machine, 15);
  }
}

/** Reads a row, works for 300 ms, and then reads 100 more. */
function* lateRead(snapshot: Snapshot, { machine }: Member): Task<void> {
  const somewhere = (): number => Math.floor(machine.random() * (rows - 100));
  yield* snapshot.get(key(somewhere()));
  yield sleep(machine, 300);
  const first = somewhere();
  let span: typeof table | undefined = { start: key(first), end: key(first + 100) };
  while (span) span = (yield* snapshot.scan(span, 100, false)).rest;
}

function* writeForever(member: Member): Task<void> {
  const { machine } = member;
  for (;;) {
    yield sleep(machine, (-Math.log(1 - machine.random()) * 3000) / writesPerSecond);
    const transaction = member.begin();
    const row = key(Math.floor(machine.random() * rows));
    yield* transaction.lockLatest(row, RowLockMode.update);
    transaction.put(row, 'changed');
    yield* member.committing(transaction);
    transaction.session.close();
  }
}

/**
 * Makes each node's part of the window end at its clock as of the statement's first request there.
 * That flatters the scheme: the reading is taken when the request leaves, not when it arrives.
 */
function endAtFirstObserved(member: Member, observed: Map<number, Map<number, number>>): void {
  const probe = member.begin();
  const { transport } = probe.router;
  const { send } = transport;
  probe.session.close();
  transport.send = (range, kind, request) => {
    const readings = observed.get(request.txn?.sessionId);
    if (!readings || (kind !== 'get' && kind !== 'scan')) return send(range, kind, request);
    const holder = member.cluster.members.find(({ id }) => id === range.holder);
    if (!readings.has(holder.id)) readings.set(holder.id, holder.context.clock.now());
    const end = Math.max(readings.get(0) as number, readings.get(holder.id) as number);
    return send(range, kind, { ...request, timestamp: Math.min(request.timestamp, end) });
  };
}

/** Every scheme fixes a statement's limit when it arrives, and keeps it across restarts. */
function restartsPerThousand(
  scheme: Scheme,
  statement: Statement,
  roundTripMs: number,
  count: number,
) {
  const cluster = new TestCluster();
  const members = cluster.spread([key(0), key(rows / 3), key((2 * rows) / 3)], clocks);
  members[0].fill(keys(rows), 'first');
  Object.assign(cluster.links.faults, { latencyMs: roundTripMs / 2, jitterMs: roundTripMs / 50 });
  cluster.pass(1000);
  /** By session, the readings by node, and under zero the snapshot's timestamp. */
  const observed = new Map<number, Map<number, number>>();
  const totals = { statements: 0, restarts: 0 };

  function* readForever(member: Member, bound: () => number): Task<void> {
    const { clock, mesh } = member.context;
    for (; ; totals.statements++) {
      yield sleep(member.machine, 50 * member.machine.random());
      const limit = scheme === 'bound' ? bound() : clock.now() + 1000 * maxClockOffsetMs;
      const transaction = member.begin();
      const readings = new Map([[member.id, clock.now()]]);
      observed.set(transaction.header.sessionId, readings);
      for (let done = false; !done;) {
        mesh.uncertainty.limit = () => limit;
        const snapshot = transaction.snapshot(true);
        mesh.uncertainty.limit = bound;
        readings.set(0, snapshot.timestamp);
        try {
          yield* statement(snapshot, member);
          done = true;
        } catch (error) {
          if (!(error instanceof ReadRestartError)) throw error;
          totals.restarts++;
        }
      }
      transaction.session.close();
    }
  }

  const tasks = members.flatMap((member) => {
    const { uncertainty } = member.context.mesh;
    const bound = uncertainty.limit.bind(uncertainty);
    if (scheme === 'first observed') endAtFirstObserved(member, observed);
    if (scheme === 'bound') member.start(keepBusy(member, bound));
    const readers = Array.from({ length: readersPerNode }, () => readForever(member, bound));
    return [writeForever(member), ...readers].map((task) => member.start(task));
  });
  cluster.stepUntil(() => totals.statements >= count || tasks.some(({ done }) => done), 1e8);
  for (const { error } of tasks) if (error) throw error;
  return (1000 * totals.restarts) / totals.statements;
}

/** Stands in for the other statements of a busy node, which keep its samples fresh. */
function* keepBusy({ machine }: Member, bound: () => number): Task<void> {
  for (;;) {
    bound();
    yield sleep(machine, 2);
  }
}

function restartResults(name: string, statement: Statement, roundTripMs: number, count: number) {
  const measure = (scheme: Scheme): number =>
    restartsPerThousand(scheme, statement, roundTripMs, count);
  const restarts = measure('bound');
  return (['maximum offset', 'first observed'] as const).map((scheme): Result => {
    const baseline = measure(scheme);
    // Where there was no restart at all, the ratio is what one would have made it.
    const ratio = baseline / Math.max(restarts, 1000 / count);
    return {
      work: `restarts in 1,000 ${name}, ${roundTripMs} ms round trip`,
      measured: figure(restarts),
      baseline: `${scheme} ${figure(baseline)}`,
      ...(roundTripMs === 1 && scheme === 'maximum offset' ? atLeast(ratio, 20) : { ratio }),
    };
  });
}

export const uncertainty: Benchmark = {
  name: 'uncertainty',
  async run({ size }) {
    const busyMs = widestWindowMs(1, 0.5);
    const count = Math.ceil(900 * size);
    return [
      {
        ...windowResult('widest window, busy node, 1 ms round trip', busyMs),
        target: { text: 'at most 5 ms', met: busyMs <= 5 },
      },
      windowResult('widest window, idle node, 1 ms round trip', widestWindowMs(1, 333)),
      windowResult('widest window, busy node, 100 ms round trip', widestWindowMs(100, 5)),
      ...[1, 100].flatMap((roundTripMs) => {
        const statements = roundTripMs === 1 ? count : Math.ceil(count / 5);
        return [
          ...restartResults('long scans', longScan, roundTripMs, statements),
          ...restartResults('late reads', lateRead, roundTripMs, statements),
        ];
      }),
    ];
  },
};
