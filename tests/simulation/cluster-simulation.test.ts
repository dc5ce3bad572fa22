import { expect, test } from 'vitest';
import { clusterPlants } from './cluster-plants.ts';
import { ClusterSimulation } from './cluster-simulation.ts';
import { Violation } from './history.ts';
import { changes, faults } from './nemesis.ts';

const firstSeeds = (length: number) => Array.from({ length }, (_, index) => index + 1);
const seeds = firstSeeds(30);

test(`${seeds.length} cluster seeds keep every rule, and meet every change and fault`, () => {
  const reached = new Set();
  for (const seed of seeds) {
    const simulation = new ClusterSimulation(seed);
    try {
      simulation.run();
    } catch (cause) {
      throw new Error(`see npm run simulate -- --cluster --seed ${seed} --history`, { cause });
    }
    for (const [name, count] of Object.entries(simulation.reached)) if (count) reached.add(name);
  }
  const wanted = [...changes, ...faults, 'commit', 'DeadlockError', 'SerializationError'];
  expect(wanted.filter((name) => !reached.has(name))).toEqual([]);
}, 180_000);

test('a cluster seed replays exactly', () => {
  const trace = () => {
    const { lives, notes } = new ClusterSimulation(1).run();
    return JSON.stringify({ lives, notes });
  };
  expect(trace()).toBe(trace());
});

test.each(clusterPlants)('the checker notices when $name', (planted) => {
  const breaksRule = (seed) => {
    try {
      new ClusterSimulation(seed, planted).run();
      return false;
    } catch (error) {
      return error instanceof Violation && planted.rules.includes(error.rule);
    }
  };
  expect(firstSeeds(100).some(breaksRule)).toBe(true);
});
