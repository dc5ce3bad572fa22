/** sysbench's OLTP tests on one table of a million rows. */
import assert from 'node:assert/strict';
import { run } from '../tests/support/programs.ts';
import { atLeast, type Benchmark, type Result } from './benchmark.ts';
import { alternate, compare, withBoth } from './servers.ts';

const threads = 16;
const leastRatios = {
  oltp_point_select: 2,
  oltp_read_only: 1.5,
  oltp_write_only: 2,
  oltp_read_write: 1.5,
};

async function runSysbench(url: string, args: readonly string[]): Promise<string> {
  const { hostname, port } = new URL(url);
  const { exitCode, output } = await run('sysbench', [
    '--db-driver=pgsql',
    `--pgsql-host=${hostname}`,
    `--pgsql-port=${port}`,
    '--pgsql-user=postgres',
    '--pgsql-db=postgres',
    ...args,
  ]);
  assert.equal(exitCode, 0, output);
  assert.doesNotMatch(output, /FATAL/);
  return output;
}

export const sysbench: Benchmark = {
  name: 'sysbench',
  run: ({ seconds, rounds, size }) =>
    withBoth(async (urls) => {
      const table = `--table-size=${Math.ceil(1_000_000 * size)}`;
      await alternate(urls, 1, (url) => runSysbench(url, [table, 'oltp_common', 'prepare']));
      await alternate(urls, 1, (url) => run('psql', ['--command=VACUUM ANALYZE', url]));
      const results: Result[] = [];
      for (const [test, least] of Object.entries(leastRatios)) {
        const args = [table, `--threads=${threads}`, `--time=${seconds}`, test, 'run'];
        const rates = await alternate(urls, rounds, async (url) =>
          Number(/transactions: +\d+ +\(([\d.]+)/.exec(await runSysbench(url, args))?.[1]),
        );
        const result = compare(`sysbench ${test}, ${threads} threads`, 'tps', rates);
        results.push({ ...result, ...atLeast(result.ratio, least) });
      }
      return results;
    }),
};
