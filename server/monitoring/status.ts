import { createRequire } from 'node:module';
import type { SqlServer } from '../../sql/session/sql-server.ts';
import { Keyspaces } from '../../sql/system-views/keyspaces.ts';
import type { Cluster } from '../../txn/cluster/cluster-api.ts';
import type { ContentionMonitor } from './contention.ts';
import type { NodeSummary, RangeSummary, Sample, Status } from './report.ts';
import { abridge, viewerOf } from './viewer.ts';

const rangesMax = 500;
const { version } = createRequire(import.meta.url)('#package.json') as { version: string };

type Layout = Pick<Status, 'nodes' | 'ranges' | 'rangeCount' | 'clocks'>;

const loneLayout: Layout = {
  nodes: [{ id: 1, state: 'live', isSelf: true, leases: 1 }],
  ranges: [{ id: 1, start: '', holder: 1, replicas: [1] }],
  rangeCount: 1,
};

export async function readStatus(
  sql: SqlServer,
  contention: ContentionMonitor,
  history: readonly Sample[],
  uptimeMs: number,
): Promise<Status> {
  const { cluster } = sql.coordinator;
  return {
    version,
    uptimeMs,
    sessionCount: sql.sessions.size,
    waiterCount: sql.coordinator.counters('detector').waiters,
    deadlockCount: contention.deadlockCount,
    history,
    ...(cluster ? clusterLayout(sql, cluster) : loneLayout),
    ...(await contention.gather(sql)),
  };
}

function clusterLayout(sql: SqlServer, cluster: Cluster): Layout {
  const { membership, uncertainty } = cluster.mesh;
  const { samples, fallback } = uncertainty.report();
  const all = cluster.ranges.list();
  const members = membership.members().filter(({ state }) => state !== 'removed');
  const nodes = members.map(({ id, state, draining, sqlAddress }): NodeSummary => ({
    id,
    state: draining && state === 'live' ? 'draining' : state,
    isSelf: id === membership.self.id,
    address: sqlAddress,
    leases: all.filter(({ holder }) => holder === id).length,
    clockOffsetMs: samples.get(id)?.offsetMs,
    roundTripMs: samples.get(id)?.roundTripMs,
  }));
  const viewer = viewerOf(sql);
  const keyspaces = viewer && new Keyspaces(viewer);
  const ranges = all.slice(0, rangesMax).map(({ id, span, holder, replicas }): RangeSummary => {
    const key = viewer && keyspaces?.describe(span.start, viewer.catalog);
    const start = abridge(`${key?.table?.name ?? ''} ${key?.text ?? ''}`.trim());
    return { id, start, holder, replicas };
  });
  const clocks = { maxOffsetMs: uncertainty.maxOffsetMs, fallback };
  return { nodes, ranges, rangeCount: all.length, clocks };
}
