/** One cluster of real processes goes through all the faults in turn, under one history. */
import { rmSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, onTestFailed, test } from 'vitest';
import { connect, failure } from '../support/clients.ts';
import { LocalCluster } from '../support/cluster.ts';
import { describeWith } from '../support/suites.ts';
import { Cable } from './cable.ts';
import { Workload } from './workload.ts';

const timeout = 180_000;

describeWith(['etcd'], 'transfers and appends on skewed clocks', () => {
  let cluster: LocalCluster;
  let workload: Workload;
  /** Carries all of node 1's traffic. */
  const cable = new Cable();

  beforeAll(async () => {
    cluster = await LocalCluster.create({
      etcdMembers: 3,
      skewsMs: [0, 40, -25],
      preload: (index) => (index === 1 ? cable.redirection : ''),
      args: (index) =>
        index === 1 ? [`--cluster-advertise=127.0.0.1:${cable.ports[cluster.ports[1].peer]}`] : [],
    });
    const etcdPorts = cluster.etcd.urls.map((url) => Number(new URL(url).port));
    await cable.lay([...etcdPorts, ...cluster.ports.map(({ peer }) => peer)]);
    await cluster.start(0, 1, 2);
    await cluster.replicated();
    workload = await Workload.start(cluster);
    await workload.progress(0, 1, 2);
  }, timeout);
  beforeEach(() => onTestFailed(() => console.error(cluster.output())));
  afterAll(async () => {
    const stopped = workload?.stop();
    await cluster?.close();
    cable.close();
    await stopped;
  });

  test(
    'go on when a node is cut off, whose sessions end with their locks',
    { timeout },
    async () => {
      const holder = await connect(cluster.url(1));
      const ended = new Promise((resolve) => holder.once('error', resolve));
      await holder.query('SELECT pg_advisory_lock(1)');
      cable.cut();
      await workload.progress(0, 2);
      await cluster.query(0, 'SELECT pg_advisory_lock(1)');
      cable.mend();
      expect(await ended).toMatchObject({ code: '57P03' });
      await workload.progress(0, 1, 2);
    },
  );

  test('go on when a node is paused, and through it when it wakes', { timeout }, async () => {
    process.kill(cluster.nodes[0].pid, 'SIGSTOP');
    await workload.progress(1, 2).finally(() => process.kill(cluster.nodes[0].pid, 'SIGCONT'));
    await workload.progress(0, 1, 2);
  });

  test('go on when a node is killed, and rebuilt from an empty disk', { timeout }, async () => {
    const lost = await cluster.nodeId(2);
    await workload.progress(2);
    await cluster.nodes[2].kill('SIGKILL');
    rmSync(cluster.directory(2), { recursive: true });
    await workload.progress(0, 1);
    await cluster.query(0, `SELECT latchkey.remove_node(${lost})`);
    await cluster.start(2);
    await cluster.replicated();
    await workload.progress(0, 1, 2);
  });

  test('go on without one etcd member, and fail clearly without two', { timeout }, async () => {
    await cluster.etcd.kill(0);
    await workload.progress(0, 1, 2);
    const client = await connect(cluster.url(0));
    await cluster.etcd.kill(1);
    const { code } = await failure(client.query('CREATE TABLE during_outage (n int)'));
    expect(['57P03', '40003']).toContain(code);
    await client.end();
    cluster.etcd.restart(1);
    await workload.progress(0, 1, 2);
  });

  test('have lost nothing after all nodes are killed at once', { timeout }, async () => {
    await Promise.all(cluster.nodes.map((node) => node.kill('SIGKILL')));
    await workload.stop();
    // Alone, the rebuilt node can answer only from its own copy.
    await cluster.start(2);
    await workload.check(2);
    await cluster.start(0);
    await workload.check(0);
  });
});
