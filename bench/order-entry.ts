/** An order-entry mix with foreign keys and secondary indexes. Only commits are counted. */
import assert from 'node:assert/strict';
import { rows, withClient } from '../tests/support/clients.ts';
import { runPgbench } from '../tests/support/pgbench.ts';
import { atLeast, type Benchmark, type Result } from './benchmark.ts';
import { consistency, schema, script } from './order-entry-workload.ts';
import { loadArguments } from './pgbench.ts';
import { alternate, compare, load, withBoth } from './servers.ts';

const clients = 16;
const leastRatios = { 'READ COMMITTED': 2, SERIALIZABLE: 1 };

export const orderEntry: Benchmark = {
  name: 'order-entry',
  run: ({ seconds, rounds, size }) =>
    withBoth(async (urls) => {
      const warehouses = Math.ceil(10 * size);
      await load(urls, schema(warehouses));
      const args = ['--protocol=prepared', '--max-tries=10000', ...loadArguments(clients, seconds)];
      const results: Result[] = [];
      for (const [isolation, least] of Object.entries(leastRatios)) {
        const rates = await alternate(urls, rounds, async (url) => {
          const { tps } = await runPgbench(url, args, script(warehouses, isolation), true);
          assert.deepEqual(await withClient(url, (client) => rows(client, consistency)), [[true]]);
          return tps;
        });
        const result = compare(`order entry, ${isolation}, ${clients} clients`, 'tps', rates);
        results.push({ ...result, ...atLeast(result.ratio, least) });
      }
      return results;
    }),
};
