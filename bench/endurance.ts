/** Whether throughput and heap stay level: the last third of a long run against the first. */
import { initializePgbench, runBuiltin } from '../tests/support/pgbench.ts';
import { atLeast, atMost, type Benchmark } from './benchmark.ts';
import { loadArguments, scaleFor } from './pgbench.ts';
import { withLatchkey } from './servers.ts';
import { numbers, probeArguments, trend } from './trend.ts';

/** Three minutes at the default length of a run. */
const runsLong = 18;
const heapSamples = 36;

export const endurance: Benchmark = {
  name: 'endurance',
  run: ({ seconds, size }) =>
    withLatchkey({ nodeArgs: probeArguments }, async (url, server) => {
      await initializePgbench(url, [`--scale=${scaleFor(size)}`]);
      const length = runsLong * seconds;
      const sampler = setInterval(
        () => process.kill(server.pid, 'SIGUSR2'),
        (1000 * length) / heapSamples,
      );
      const args = ['--progress=1', ...loadArguments(16, length)];
      const { output } = await runBuiltin(url, 'tpcb-like', args).finally(() =>
        clearInterval(sampler),
      );

      const work = `tpcb-like, simple, 16 clients, ${length} s`;
      const rate = trend(`${work}: throughput`, 'tps', numbers(output, /s, ([\d.]+) tps/g));
      const megabytes = numbers(server.output(), /live heap (\d+)/g).map((bytes) => bytes / 1e6);
      const heap = trend(`${work}: live heap`, 'MB', megabytes);
      return [
        { ...rate, ...atLeast(rate.ratio, 0.9) },
        { ...heap, ...atMost(heap.ratio, 1.25) },
      ];
    }),
};
