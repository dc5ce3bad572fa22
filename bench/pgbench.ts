/** The stock pgbench at scale 10. Every run is checked: no failures, and sums that add up. */
import { availableParallelism } from 'node:os';
import { initializePgbench, runBuiltin, type BuiltinScript } from '../tests/support/pgbench.ts';
import { atLeast, atMost, type Benchmark, type Result } from './benchmark.ts';
import { alternate, compare, elapsedMs, withBoth } from './servers.ts';

const loads: readonly { script: BuiltinScript; mode: string; clients: number; least?: number }[] = [
  { script: 'tpcb-like', mode: 'simple', clients: 16, least: 2 },
  { script: 'tpcb-like', mode: 'prepared', clients: 64, least: 2 },
  { script: 'select-only', mode: 'simple', clients: 16, least: 2 },
  { script: 'select-only', mode: 'prepared', clients: 16, least: 1.5 },
  { script: 'tpcb-like', mode: 'simple', clients: 1, least: 1 },
  { script: 'simple-update', mode: 'extended', clients: 16 },
];

export function scaleFor(size: number): number {
  return Math.ceil(10 * size);
}

/** The clients get half of the machine, whichever server has the other half. */
export function loadArguments(clients: number, seconds: number): string[] {
  const threads = Math.min(clients, Math.ceil(availableParallelism() / 2));
  return [`--client=${clients}`, `--jobs=${threads}`, `--time=${seconds}`];
}

export const pgbench: Benchmark = {
  name: 'pgbench',
  run: ({ seconds, rounds, size }) =>
    withBoth(async (urls) => {
      const scale = scaleFor(size);
      const loadTimes = await alternate(urls, rounds, (url) =>
        elapsedMs(() => initializePgbench(url, [`--scale=${scale}`])),
      );
      const loading = compare(`pgbench -i -s ${scale}`, 'ms', loadTimes);
      const results: Result[] = [{ ...loading, ...atMost(loading.ratio, 5) }];

      for (const { script, mode, clients, least } of loads) {
        const args = [`--protocol=${mode}`, ...loadArguments(clients, seconds)];
        const rates = await alternate(
          urls,
          rounds,
          async (url) => (await runBuiltin(url, script, args)).tps,
        );
        const work = `${script}, ${mode}, ${clients} ${clients === 1 ? 'client' : 'clients'}`;
        const result = compare(work, 'tps', rates);
        results.push(least === undefined ? result : { ...result, ...atLeast(result.ratio, least) });
      }
      return results;
    }),
};
