import { rmSync } from 'node:fs';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { connect, failure } from '../support/clients.ts';
import { startCluster, type ClusterOptions } from '../support/cluster.ts';
import { describeWith } from '../support/suites.ts';
import { Workload } from './workload.ts';

const timeout = 180_000;

async function ownCluster(options: ClusterOptions = {}) {
  const cluster = await startCluster(options);
  onTestFinished(() => cluster.close());
  onTestFailed(() => console.error(cluster.output()));
  return cluster;
}

async function startWorkload(cluster) {
  const workload = await Workload.start(cluster);
  onTestFinished(() => void workload.stop());
  await workload.progress(0, 1, 2);
  return workload;
}

describeWith(['etcd'], 'real processes', () => {
  test(
    'lose no commit to kill -9, SIGSTOP or a lost etcd member, on skewed clocks',
    { timeout },
    async () => {
      const cluster = await ownCluster({ etcdMembers: 3, skewsMs: [0, 40, -25] });
      const workload = await startWorkload(cluster);

      await cluster.nodes[0].kill('SIGKILL');
      await workload.progress(1, 2);
      await cluster.start(0);
      await workload.progress(0, 1, 2);

      process.kill(cluster.nodes[1].pid, 'SIGSTOP');
      await workload.progress(0, 2);
      process.kill(cluster.nodes[1].pid, 'SIGCONT');
      await workload.progress(0, 1, 2);

      await cluster.etcd.kill(0);
      await workload.progress(0, 1, 2);
      await workload.stop();
      for (const node of [0, 1, 2]) await workload.check(node);
    },
  );

  test('rebuild a node from an empty disk, and survive all being killed', { timeout }, async () => {
    const cluster = await ownCluster();
    const workload = await startWorkload(cluster);
    const lost = await cluster.nodeId(2);
    await cluster.nodes[2].kill('SIGKILL');
    rmSync(cluster.directory(2), { recursive: true });
    await workload.progress(0, 1);
    await cluster.query(0, `SELECT latchkey.remove_node(${lost})`);
    await cluster.start(2);
    await cluster.replicated();
    await workload.progress(0, 1, 2);

    await Promise.all(cluster.nodes.map((node) => node.kill('SIGKILL')));
    await workload.stop();
    // Alone, the rebuilt node can answer only from its own copy.
    await cluster.start(2);
    await workload.check(2);
  });

  test('fail clearly without etcd, and recover when it is back', { timeout }, async () => {
    const cluster = await ownCluster();
    const workload = await startWorkload(cluster);
    const client = await connect(cluster.url(0));
    await cluster.etcd.kill(0);
    const { code } = await failure(client.query('CREATE TABLE during_outage (n int)'));
    expect(['57P03', '40003']).toContain(code);
    await client.end();
    await cluster.etcd.restart(0);
    await workload.progress(0, 1, 2);
    await workload.stop();
    await workload.check(1);
  });

  test("write three times etcd's quota without filling it", { timeout }, async () => {
    const quotaBytes = 8 << 20;
    const cluster = await ownCluster({ quotaBytes, args: () => [`--range-bytes=${4 << 20}`] });
    await cluster.query(0, 'CREATE TABLE blobs (id int PRIMARY KEY, body text)');
    const [batchRows, rowBytes] = [64, 4096];
    const batches = (3 * quotaBytes) / (batchRows * rowBytes);
    for (let batch = 0; batch < batches; batch++) {
      const ids = `generate_series(${batch * batchRows + 1}, ${(batch + 1) * batchRows})`;
      await cluster.query(
        batch % 3,
        `INSERT INTO blobs SELECT n, repeat(md5(n::text), ${rowBytes / 32}) FROM ${ids} n`,
      );
    }
    expect(await cluster.query(1, 'SELECT sum(length(body))::int FROM blobs')).toEqual([
      [3 * quotaBytes],
    ]);
    const metrics = await (await fetch(`${cluster.etcd.urls[0]}/metrics`)).text();
    expect(Number(/^etcd_mvcc_db_total_size_in_bytes (\S+)/m.exec(metrics)![1])).toBeLessThan(
      quotaBytes,
    );
    await expect
      .poll(async () => (await cluster.query(2, 'SELECT * FROM latchkey.ranges')).length)
      .toBeGreaterThan(3);
  });
});
