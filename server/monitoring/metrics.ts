import { getHeapStatistics } from 'node:v8';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { SqlServer } from '../../sql/session/sql-server.ts';
import type { ConnectionContext } from '../connection.ts';

/** A name, its help, and how to read it. A name that ends in `_total` is a counter's. */
type Reading<Source> = [name: string, help: string, read: (source: Source) => number];

function counter(component: 'detector' | 'resolver' | 'log', name: string): Reading<SqlServer>[2] {
  return (sql) => sql.coordinator.counters(component)[name] ?? 0;
}

function logFlushes(sql: SqlServer): number {
  const { flushes, joint_appends: jointAppends = 0 } = sql.coordinator.counters('log');
  return flushes + jointAppends;
}

const sqlReadings: Reading<SqlServer>[] = [
  ['sessions', 'Open sessions.', (sql) => sql.sessions.size],
  ['oldest_transaction_seconds', 'Age of the oldest open transaction.', oldestTransactionSeconds],
  ['commits_total', 'Transactions committed.', (sql) => sql.transactions.committed],
  ['rollbacks_total', 'Transactions rolled back.', (sql) => sql.transactions.rolledBack],
  ['lock_waiters', 'Transactions that wait for a lock here.', counter('detector', 'waiters')],
  [
    'log_flushes_total',
    'Flushes of the commit log, and in a cluster of the joint log.',
    logFlushes,
  ],
  ['log_bytes_total', 'Bytes written to the commit log.', counter('log', 'bytes')],
  [
    'unresolved_transactions',
    'Ended transactions whose intents remain.',
    counter('resolver', 'unresolved_transactions'),
  ],
  ['intents_resolved_total', 'Intents resolved.', counter('resolver', 'intents_resolved')],
  ['ranges', 'Ranges in the cluster.', (sql) => sql.coordinator.cluster?.ranges.list().length ?? 1],
  ['live_nodes', 'Nodes that this one sees as live.', liveNodes],
  [
    'uncertainty_window_seconds',
    'How far ahead of this clock another may be.',
    (sql) => (sql.coordinator.cluster?.mesh.uncertainty.report().windowMs ?? 0) / 1000,
  ],
  [
    'etcd_usage_ratio',
    'How much of its quota etcd has used.',
    (sql) => sql.coordinator.cluster?.ranges.logPressure ?? 0,
  ],
];

const serverReadings: Reading<ConnectionContext>[] = [
  ['sessions_max', 'The limit on sessions.', (context) => context.connectionsMax],
  ['deadlocks_total', 'Deadlocks broken.', (context) => context.contention.deadlockCount],
  ['heap_used_bytes', 'JavaScript heap in use.', () => getHeapStatistics().used_heap_size],
  ['heap_limit_bytes', 'The limit on that heap.', () => getHeapStatistics().heap_size_limit],
  ['resident_memory_bytes', 'Memory of the process.', () => process.memoryUsage.rss()],
  ['cpu_seconds_total', 'Processor time of the process.', cpuSeconds],
];

const durationBuckets = [
  0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60,
];

/** One server's Prometheus metrics. The registry is its own, since a process may run several. */
export class Metrics {
  readonly registry = new Registry();
  readonly durations = new Histogram({
    name: 'latchkey_request_duration_seconds',
    help: 'Time from a request to its reply, with waits for locks and for the disk.',
    buckets: durationBuckets,
    registers: [this.registry],
  });
  readonly errors = new Counter({
    name: 'latchkey_errors_total',
    help: 'Errors sent to clients.',
    labelNames: ['sqlstate'],
    registers: [this.registry],
  });

  constructor(context: ConnectionContext) {
    for (const [name, help, read] of serverReadings) this.#add(name, help, () => read(context));
    for (const [name, help, read] of sqlReadings) {
      this.#add(name, help, () => (context.sql ? read(context.sql) : 0));
    }
  }

  #add(name: string, help: string, read: () => number): void {
    const Kind = name.endsWith('_total') ? Counter : Gauge;
    const collect = (): void => {
      metric.reset();
      metric.inc(read());
    };
    const metric = new Kind({
      name: `latchkey_${name}`,
      help,
      registers: [this.registry],
      collect,
    });
  }
}

function oldestTransactionSeconds(sql: SqlServer): number {
  const now = Date.now();
  let oldest = now;
  for (const { activity } of sql.sessions.values()) {
    oldest = Math.min(oldest, activity.transactionStartedAt ?? now);
  }
  return (now - oldest) / 1000;
}

function liveNodes(sql: SqlServer): number {
  const members = sql.coordinator.cluster?.mesh.membership.members();
  return members?.filter(({ state }) => state === 'live').length ?? 1;
}

function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}
