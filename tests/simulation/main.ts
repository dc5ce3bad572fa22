/** `npm run simulate` runs seeds and names those that fail. */
import { InvalidArgumentError, program } from 'commander';
import { ClusterSimulation } from './cluster-simulation.ts';
import { Simulation } from './simulation.ts';

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function printHistory(simulation: Simulation | ClusterSimulation): void {
  const { scenario, lives } = simulation;
  console.log(JSON.stringify(scenario));
  lives.forEach(({ events, recovered }, life) => {
    console.log(`life ${life + 1}`);
    events.forEach((event, time) => console.log(time, JSON.stringify(event)));
    if (recovered) console.log('recovered', JSON.stringify(recovered));
  });
  if ('notes' in simulation) console.log(simulation.notes.join('\n'));
}

program
  .name('npm run simulate --')
  .option('--seed <n>', 'the first seed', wholeNumber, 1)
  .option('--count <n>', 'how many seeds to run', wholeNumber, 2000)
  .option('--cluster', 'simulate three to five nodes instead of one')
  .option('--history', 'run one seed and print all that its clients saw')
  .parse();

const options = program.opts<{ seed: number; count: number; cluster?: true; history?: true }>();
const count = options.history ? 1 : options.count;
let failures = 0;
for (let seed = options.seed; seed < options.seed + count; seed++) {
  const simulation = options.cluster ? new ClusterSimulation(seed) : new Simulation(seed);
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
