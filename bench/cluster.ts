/** Three nodes and etcd on this one machine, beside PostgreSQL with and without a standby. */
import assert from 'node:assert/strict';
import { databaseUrl, scalar, withClient, type RunningServer } from '../tests/support/clients.ts';
import { startCluster, type LocalCluster } from '../tests/support/cluster.ts';
import { initializePgbench, runBuiltin, runPgbench } from '../tests/support/pgbench.ts';
import { startPostgres } from '../tests/support/postgres.ts';
import { waitUntil } from '../tests/support/wait.ts';
import {
  atLeast,
  figure,
  median,
  type Benchmark,
  type BenchmarkOptions,
  type Result,
} from './benchmark.ts';
import { loadArguments, scaleFor } from './pgbench.ts';
import { elapsedMs } from './servers.ts';

const clientsByNode = [22, 21, 21];
const clients = 64;
const rowsPerScale = { pgbench_accounts: 100_000, pgbench_tellers: 10, pgbench_branches: 1 };
const postgresSettings = { fsync: 'on', shared_buffers: '1GB' };

async function withCluster<T>(
  scale: number,
  skewsMs: number[] | undefined,
  use: (cluster: LocalCluster) => Promise<T>,
): Promise<T> {
  const cluster = await startCluster({ skewsMs });
  try {
    await initializePgbench(cluster.url(0), [`--scale=${scale}`]);
    for (const [table, rows] of Object.entries(rowsPerScale)) {
      const thirds = [0, 1, 2].map((third) => 1 + Math.floor((third * rows * scale) / 3));
      await cluster.spread(table, [...new Set(thirds)]);
    }
    return await use(cluster);
  } finally {
    await cluster.close();
  }
}

/** One pgbench to a node. Throws if any transaction fails, or if the balances do not add up. */
async function transfersPerSecond(cluster: LocalCluster, seconds: number): Promise<number> {
  const runs = await Promise.all(
    clientsByNode.map((count, node) =>
      runPgbench(cluster.url(node), [
        '--no-vacuum',
        '--protocol=prepared',
        `--client=${count}`,
        `--time=${seconds}`,
      ]),
    ),
  );
  const [sums] = await cluster.query(
    0,
    `SELECT (SELECT sum(abalance) FROM pgbench_accounts), (SELECT sum(tbalance) FROM pgbench_tellers),
      (SELECT sum(bbalance) FROM pgbench_branches), (SELECT sum(delta) FROM pgbench_history)`,
  );
  assert.equal(new Set(sums).size, 1, `the sums differ: ${sums}`);
  return runs.reduce((sum, { tps }) => sum + tps, 0);
}

async function addSynchronousStandby(primary: RunningServer): Promise<RunningServer> {
  const standby = await startPostgres(postgresSettings, primary);
  await withClient(databaseUrl(primary), async (client) => {
    await client.query(`ALTER SYSTEM SET synchronous_standby_names = '*'`);
    await client.query('SELECT pg_reload_conf()');
    await waitUntil('the standby is synchronous', () =>
      scalar(client, `SELECT sync_state = 'sync' FROM pg_stat_replication`),
    );
  });
  return standby;
}

async function throughput({ seconds, rounds, size }: BenchmarkOptions): Promise<Result[]> {
  const scale = scaleFor(size);
  const peers = [await startPostgres(postgresSettings), await startPostgres(postgresSettings)];
  const urls = peers.map((peer) => databaseUrl(peer));
  const samples: number[][] = [[], [], []];
  try {
    for (const url of urls) await initializePgbench(url, [`--scale=${scale}`]);
    peers.push(await addSynchronousStandby(peers[1]));
    const args = ['--protocol=prepared', ...loadArguments(clients, seconds)];
    await withCluster(scale, undefined, async (cluster) => {
      for (let round = 0; round < rounds; round++) {
        for (const [index, url] of urls.entries())
          samples[index].push((await runBuiltin(url, 'tpcb-like', args)).tps);
        samples[2].push(await transfersPerSecond(cluster, seconds));
      }
    });
  } finally {
    for (const peer of peers) await peer.close();
  }
  const [alone, replicated, latchkey] = samples.map(median);
  const line = {
    work: `tpcb-like, prepared, ${clients} clients over three nodes`,
    measured: `${figure(latchkey)} tps`,
  };
  return [
    { ...line, baseline: `PostgreSQL ${figure(alone)} tps`, ...atLeast(latchkey / alone, 0.3) },
    {
      ...line,
      baseline: `with a synchronous standby ${figure(replicated)} tps`,
      ratio: latchkey / replicated,
    },
  ];
}

const readers = [
  'SELECT sum(abalance) FROM pgbench_accounts',
  `SELECT abalance, pg_sleep(0.01), (SELECT sum(bbalance) FROM pgbench_branches) FROM pgbench_accounts WHERE aid = 1`,
  `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_sleep(0.01); SELECT sum(tbalance) FROM pgbench_tellers; COMMIT`,
];

/** Long scans and late reads are what the uncertainty of clocks would restart. */
function readsBesideWriters({ seconds }: BenchmarkOptions): Promise<Result> {
  return withCluster(1, [2, 0, -2], async (cluster) => {
    let writing = true;
    let reads = 0;
    let errors = 0;
    const read = (text: string, node: number): Promise<void> =>
      withClient(cluster.url(node), async (client) => {
        for (; writing; reads++)
          await client.query(text).catch(() => (errors++, client.query('ROLLBACK')));
      });
    await Promise.all([
      transfersPerSecond(cluster, seconds).finally(() => (writing = false)),
      ...readers.map(read),
    ]);
    return {
      work: 'long scans and late reads beside writers, clocks 2 ms apart',
      measured: `${errors} errors in ${figure(reads)} reads`,
      target: { text: 'no error', met: errors === 0 },
    };
  });
}

/** From the signal until another node has committed a change to rows that the victim held. */
function outage(signal: 'SIGKILL' | 'SIGSTOP'): Promise<Result> {
  return withCluster(1, undefined, async (cluster) => {
    const write = (): Promise<unknown> =>
      cluster.query(0, 'UPDATE pgbench_tellers SET tbalance = 0').catch(() => false);
    process.kill(cluster.nodes[1].pid, signal);
    const seconds = (await elapsedMs(() => waitUntil('a write commits', write))) / 1000;
    return {
      work: `service resumes after ${signal} of a leaseholder`,
      measured: `${figure(seconds)} s`,
      target: { text: 'within 10 s', met: seconds <= 10 },
    };
  });
}

export const threeNodes: Benchmark = {
  name: 'cluster',
  run: async (options) => [
    ...(await throughput(options)),
    await readsBesideWriters(options),
    await outage('SIGKILL'),
    await outage('SIGSTOP'),
  ],
};
