/** One transaction updates five million rows in a server whose heap is capped. */
import assert from 'node:assert/strict';
import type pg from 'pg';
import { scalar, withClient } from '../tests/support/clients.ts';
import { figure, type Benchmark, type Result } from './benchmark.ts';
import { elapsedMs, withLatchkey } from './servers.ts';

const heapMegabytes = 512;

async function updateAll(client: pg.Client, rowCount: number): Promise<Result[]> {
  await client.query(`CREATE TABLE big (id int PRIMARY KEY, n int, filler text);
    INSERT INTO big SELECT i, 0, repeat('x', 84) FROM generate_series(1, ${rowCount}) i`);
  const results: Result[] = [];
  for (const ending of ['COMMIT', 'ROLLBACK']) {
    const updateMs = await elapsedMs(() => client.query('BEGIN; UPDATE big SET n = n + 1'));
    const endMs = await elapsedMs(() => client.query(ending));
    assert.equal(await scalar(client, 'SELECT count(*)::int FROM big WHERE n = 1'), rowCount);
    results.push({
      work: `updating ${figure(rowCount)} rows, then ${ending}`,
      measured: `${figure(updateMs / 1000)} s, then ${figure(endMs)} ms`,
      // A server that outgrows its heap dies, and the benchmark fails before it gets here.
      target: { text: `within a ${heapMegabytes} MB heap`, met: true },
    });
  }
  return results;
}

export const largeTransaction: Benchmark = {
  name: 'large-transaction',
  run: ({ size }) =>
    withLatchkey({ nodeArgs: [`--max-old-space-size=${heapMegabytes}`] }, (url) =>
      withClient(url, (client) => updateAll(client, Math.ceil(5_000_000 * size))),
    ),
};
