/** `npm run simulate` runs seeds and names those that fail. */
import { InvalidArgumentError, program } from 'commander';
import { Simulation } from './simulation.ts';

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function printHistory({ scenario, lives }: Simulation): void {
  console.log(JSON.stringify(scenario));
  lives.forEach(({ events, recovered }, life) => {
    console.log(`life ${life + 1}`);
    events.forEach((event, time) => console.log(time, JSON.stringify(event)));
    if (recovered) console.log('recovered', JSON.stringify(recovered));
  });
}

program
  .name('npm run simulate --')
  .option('--seed <n>', 'the first seed', wholeNumber, 1)
  .option('--count <n>', 'how many seeds to run', wholeNumber, 2000)
  .option('--history', 'run one seed and print all that its clients saw')
  .parse();

const options = program.opts<{ seed: number; count: number; history?: true }>();
const count = options.history ? 1 : options.count;
let failures = 0;
for (let seed = options.seed; seed < options.seed + count; seed++) {
  const simulation = new Simulation(seed);
  try {
    simulation.run();
  } catch (error) {
    failures++;
    console.error(`seed ${seed}:`, options.history ? error : String(error));
  }
  if (options.history) printHistory(simulation);
}
console.log(`${failures} of ${count} seeds failed`);
if (failures > 0) process.exitCode = 1;
