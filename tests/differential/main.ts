/** `npm run compare` holds Latchkey's answers to generated SQL against PostgreSQL's. */
import { program } from 'commander';
import { spawnLatchkey } from '../support/latchkey-process.ts';
import { startPostgres } from '../support/postgres.ts';
import { exitOnInterrupt } from '../support/scratch.ts';
import { Comparison } from './comparison.ts';
import { generateEpisode } from './episode.ts';

const differencesMax = 20;

program
  .name('npm run compare --')
  .option('--seed <n>', 'the first seed', Number, 1)
  .option('--queries <n>', 'stop after the episode that reaches this many', Number, 100_000)
  .option('--script', "only print the first seed's statements")
  .parse();
const options = program.opts<{ seed: number; queries: number; script?: boolean }>();
if (!Number.isInteger(options.seed) || !(options.queries > 0)) {
  program.error('The seed must be a whole number, and the number of queries above 0.');
}

async function compare(): Promise<void> {
  exitOnInterrupt();
  const [postgres, latchkey] = [await startPostgres({ fsync: 'off' }), await spawnLatchkey()];
  try {
    const comparison = await Comparison.open(postgres, latchkey);
    let differences = 0;
    for (let seed = options.seed; comparison.totals.queries < options.queries; seed++) {
      if (seed % 50 === 0) console.log(`seed ${seed}, ${comparison.totals.queries} queries so far`);
      const difference = await comparison.run(seed);
      if (difference === undefined) continue;
      console.log(JSON.stringify(difference));
      if (++differences === differencesMax) break;
    }
    console.log({ ...comparison.totals, differences });
    process.exitCode = differences > 0 ? 1 : 0;
    await comparison.close();
  } finally {
    await Promise.all([postgres.close(), latchkey.close()]);
  }
}

if (options.script) {
  for (const { text, values } of generateEpisode(options.seed)) {
    console.log(values?.length ? `${text}; -- ${JSON.stringify(values)}` : `${text};`);
  }
} else await compare();
