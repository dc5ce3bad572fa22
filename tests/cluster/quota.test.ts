import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { withClient } from '../support/clients.ts';
import { startCluster } from '../support/cluster.ts';
import { describeWith } from '../support/suites.ts';

const quotaBytes = 8 << 20;
const [batchRows, rowBytes] = [32, 4096];
const rowsPerNode = quotaBytes / rowBytes;

describeWith(['etcd'], 'real processes', () => {
  test("write three times etcd's quota without filling it", { timeout: 180_000 }, async () => {
    const cluster = await startCluster({ quotaBytes });
    onTestFinished(() => cluster.close());
    onTestFailed(() => console.error(cluster.output()));
    await cluster.query(0, 'CREATE TABLE blobs (id int PRIMARY KEY, body text)');
    // Each node's log has a rate limit of its own, so all three write.
    const firstIds = [0, 1, 2].map((node) => node * rowsPerNode);
    await cluster.spread('blobs', firstIds);
    const insert = `INSERT INTO blobs SELECT n, repeat(md5(n::text), ${rowBytes / 32})
      FROM generate_series($1::int, $1::int + ${batchRows - 1}) n`;
    const write = (first: number, node: number) =>
      withClient(cluster.url(node), async (client) => {
        for (let id = first; id < first + rowsPerNode; id += batchRows) {
          await client.query(insert, [id]);
        }
      });
    await Promise.all(firstIds.map(write));

    expect(await cluster.query(1, 'SELECT sum(length(body))::int FROM blobs')).toEqual([
      [3 * quotaBytes],
    ]);
    const metrics = await (await fetch(`${cluster.etcd.urls[0]}/metrics`)).text();
    const [, fileBytes] = /^etcd_mvcc_db_total_size_in_bytes (\S+)/m.exec(metrics)!;
    expect(Number(fileBytes)).toBeLessThan(quotaBytes);
  });
});
