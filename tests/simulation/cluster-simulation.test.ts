import { expect, test } from 'vitest';
import { ClusterSimulation } from './cluster-simulation.ts';
import { Violation } from './history.ts';
import { clusterPlants } from './plants.ts';

const seeds = Array.from({ length: 24 }, (_, index) => index + 1);

test.each(seeds)('cluster seed %i keeps every rule', (seed) => {
  const { reached } = new ClusterSimulation(seed).run();
  expect(reached.commit).toBeGreaterThan(10);
});

test('a cluster seed replays exactly', () => {
  const trace = () => {
    const { lives, notes } = new ClusterSimulation(1).run();
    return JSON.stringify({ lives, notes });
  };
  expect(trace()).toBe(trace());
});

test.each(clusterPlants)('the checker notices when $name', ({ rules, plant }) => {
  const breaksRule = (seed) => {
    try {
      new ClusterSimulation(seed, plant).run();
      return false;
    } catch (error) {
      return error instanceof Violation && rules.includes(error.rule);
    }
  };
  expect(seeds.some(breaksRule)).toBe(true);
});
