/** The stock pgbench. Every run is checked: no failures, and sums that add up. */
import { availableParallelism } from 'node:os';
import { initializePgbench, runBuiltin, type BuiltinScript } from '../tests/support/pgbench.ts';
import {
  atLeast,
  atMost,
  figure,
  type Benchmark,
  type BenchmarkOptions,
  type Result,
} from './benchmark.ts';
import { alternate, compare, elapsedMs, withBoth, type Comparison, type Pair } from './servers.ts';

interface Load {
  readonly script: BuiltinScript;
  readonly mode: string;
  readonly clients: number;
  readonly reconnects?: boolean;
}

const scripts = ['tpcb-like', 'simple-update', 'select-only'] as const;

const loads: readonly (Load & { readonly least: number })[] = [
  ...scripts.flatMap((script) =>
    ['simple', 'extended', 'prepared'].flatMap((mode) => {
      const least = script === 'select-only' && mode === 'prepared' ? 1.5 : 2;
      return [16, 64].map((clients) => ({ script, mode, clients, least }));
    }),
  ),
  { script: 'tpcb-like', mode: 'simple', clients: 256, least: 4 },
  ...scripts.map((script) => ({ script, mode: 'simple', clients: 1, least: 1 })),
  { script: 'select-only', mode: 'simple', clients: 16, reconnects: true, least: 5 },
];

export function scaleFor(size: number): number {
  return Math.ceil(10 * size);
}

/** The clients get half of the machine, whichever server has the other half. */
export function loadArguments(clients: number, seconds: number): string[] {
  const threads = Math.min(clients, Math.ceil(availableParallelism() / 2));
  return [`--client=${clients}`, `--jobs=${threads}`, `--time=${seconds}`];
}

async function measure(
  urls: Pair<string>,
  { script, mode, clients, reconnects }: Load,
  { seconds, rounds }: BenchmarkOptions,
): Promise<Comparison> {
  const args = [`--protocol=${mode}`, ...loadArguments(clients, seconds)];
  if (reconnects) args.push('--connect');
  const rates = await alternate(
    urls,
    rounds,
    async (url) => (await runBuiltin(url, script, args)).tps,
  );
  const work = `${script}, ${mode}, ${clients} ${clients === 1 ? 'client' : 'clients'}`;
  return compare(reconnects ? `${work}, reconnecting` : work, 'tps', rates);
}

export const pgbench: Benchmark = {
  name: 'pgbench',
  run: (options) =>
    withBoth(async (urls) => {
      const scale = scaleFor(options.size);
      const loadTimes = await alternate(urls, options.rounds, (url) =>
        elapsedMs(() => initializePgbench(url, [`--scale=${scale}`])),
      );
      const loading = compare(`pgbench -i -s ${scale}`, 'ms', loadTimes);
      const results: Result[] = [{ ...loading, ...atMost(loading.ratio, 2) }];
      for (const load of loads) {
        const result = await measure(urls, load, options);
        results.push({ ...result, ...atLeast(result.ratio, load.least) });
      }
      return results;
    }),
};

function measureAtScale(scale: number, options: BenchmarkOptions): Promise<Comparison[]> {
  return withBoth(async (urls) => {
    await alternate(urls, 1, (url) => initializePgbench(url, [`--scale=${scale}`]));
    const results: Comparison[] = [];
    for (const script of ['tpcb-like', 'select-only'] as const) {
      results.push(await measure(urls, { script, mode: 'simple', clients: 16 }, options));
    }
    return results;
  });
}

/** Whether the lead over PostgreSQL lasts with ten times the data. */
export const largerScale: Benchmark = {
  name: 'scale',
  async run(options) {
    const scale = scaleFor(options.size);
    const small = await measureAtScale(scale, options);
    const large = await measureAtScale(10 * scale, options);
    return large.map((result, index) => {
      const { ratio } = small[index];
      const text = `80% of ${figure(ratio)}x, at scale ${scale}`;
      const target = { text, met: result.ratio >= 0.8 * ratio };
      return { ...result, work: `${result.work}, scale ${10 * scale}`, target };
    });
  },
};
