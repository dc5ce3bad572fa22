/** `npm run bench [name...]` runs benchmarks and prints their figures beside the targets. */
import { availableParallelism, cpus } from 'node:os';
import { InvalidArgumentError, program } from 'commander';
import { exitOnInterrupt } from '../tests/support/scratch.ts';
import type { Benchmark, BenchmarkOptions } from './benchmark.ts';
import { bulk } from './bulk.ts';
import { beyondMemory } from './beyond-memory.ts';
import { threeNodes } from './cluster.ts';
import { crud } from './crud.ts';
import { deadlock } from './deadlock.ts';
import { detector } from './detector.ts';
import { embedding } from './embedding.ts';
import { endurance } from './endurance.ts';
import { features } from './features.ts';
import { hotRow } from './hot-row.ts';
import { introspection } from './introspection.ts';
import { jobQueue } from './job-queue.ts';
import { largeTransaction } from './large-transaction.ts';
import { neighbours } from './neighbours.ts';
import { orderEntry } from './order-entry.ts';
import { largerScale, pgbench } from './pgbench.ts';
import { publish, table } from './report.ts';
import { resolution } from './resolution.ts';
import { soak } from './soak.ts';
import { sysbench } from './sysbench.ts';
import { uncertainty } from './uncertainty.ts';

const benchmarks: readonly Benchmark[] = [
  pgbench,
  largerScale,
  sysbench,
  orderEntry,
  jobQueue,
  crud,
  bulk,
  endurance,
  soak,
  beyondMemory,
  neighbours,
  hotRow,
  deadlock,
  detector,
  resolution,
  largeTransaction,
  features,
  introspection,
  embedding,
  uncertainty,
  threeNodes,
];

function positiveNumber(text: string): number {
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value))) throw new InvalidArgumentError('It must be above 0.');
  return value;
}

function positiveInteger(text: string): number {
  const value = positiveNumber(text);
  if (!Number.isInteger(value)) throw new InvalidArgumentError('It must be a whole number.');
  return value;
}

const names = benchmarks.map(({ name }) => name);
program
  .name('npm run bench --')
  .argument('[names...]', `any of ${names.join(', ')} (default: all)`)
  .option('--seconds <n>', 'length of one timed run', positiveInteger, 10)
  .option('--rounds <n>', 'runs to take the median of', positiveInteger, 3)
  .option('--size <factor>', 'multiplies amounts of data; targets are for 1', positiveNumber, 1)
  .option('--publish', 'put the results in docs/performance.md, and draw its chart')
  .parse();

const unknown = program.args.find((name) => !names.includes(name));
if (unknown !== undefined) {
  program.error(`There is no benchmark "${unknown}". Choose from ${names.join(', ')}.`);
}

exitOnInterrupt();
const options = program.opts<BenchmarkOptions & { publish?: true }>();
console.log(
  `${availableParallelism()} cores (${cpus()[0].model}, ${process.arch}), Node ${process.version}; ` +
    `rounds ${options.rounds}, seconds ${options.seconds}, size ${options.size}\n`,
);
for (const { name, run } of benchmarks) {
  if (program.args.length > 0 && !program.args.includes(name)) continue;
  console.log(`## ${name}\n`);
  const results = await run(options);
  const markdown = await table(results);
  console.log(markdown);
  if (options.publish) publish(name, markdown);
  if (results.some(({ target }) => target?.met === false)) process.exitCode = 1;
}
