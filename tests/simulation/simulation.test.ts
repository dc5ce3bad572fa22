import { expect, test } from 'vitest';
import { Violation } from './history.ts';
import { plants } from './plants.ts';
import { Simulation } from './simulation.ts';

const seeds = Array.from({ length: 800 }, (_, index) => index + 1);

test(`${seeds.length} seeds keep every rule, and reach what they are meant to`, () => {
  const reached = {};
  for (const seed of seeds) {
    const simulation = new Simulation(seed);
    try {
      simulation.run();
    } catch (cause) {
      throw new Error(`see npm run simulate -- --seed ${seed} --history`, { cause });
    }
    for (const [name, count] of Object.entries(simulation.reached)) {
      reached[name] = (reached[name] ?? 0) + count;
    }
  }
  const wanted = [
    ['commit', 'rollbackTo', 'drop', 'row changed', 'row deleted', 'row rewritten', 'row busy'],
    ['Cancelled', 'Disconnected', 'DeadlockError', 'LockTimeoutError', 'SerializationError'],
    ['power losses', 'failed flushes', 'clean stops', 'queue_passes', 'latch_waits'],
    ['intents_resolved', 'empty_chunks', 'repeated_chunks', 'spans_cleared'],
  ];
  expect(wanted.flat().filter((name) => !(reached[name] >= 20))).toEqual([]);
}, 180_000);

test('a seed replays exactly, and another seed does not', () => {
  const trace = (seed) => {
    const { lives, reached } = new Simulation(seed).run();
    return JSON.stringify({ lives, reached });
  };
  const first = seeds.slice(0, 20).map(trace);
  expect(seeds.slice(0, 20).map(trace)).toEqual(first);
  expect(new Set(first).size).toBe(20);
});

test.each(plants)('the checker notices when $name', ({ rule, plant }) => {
  const breaksRule = (seed) => {
    try {
      new Simulation(seed, plant).run();
      return false;
    } catch (error) {
      return error instanceof Violation && error.rule === rule;
    }
  };
  expect(seeds.some(breaksRule)).toBe(true);
});
