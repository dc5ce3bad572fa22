import { afterEach, expect, test, vi } from 'vitest';
import { Pacer } from '../../sql/session/pacer.ts';
import { Fiber, type Task } from '../../txn/task.ts';

afterEach(() => vi.restoreAllMocks());

/** Time passes only as tasks work, a millisecond to a step. */
function pacedTasks() {
  const pacer = new Pacer();
  const steps: string[] = [];
  vi.spyOn(performance, 'now').mockImplementation(() => steps.length);
  function* work(name: string, count: number): Task<void> {
    for (let step = 0; step < count; step++) {
      const pause = pacer.pause();
      if (pause) yield pause;
      steps.push(name);
    }
  }
  const start = (name: string, count: number) =>
    new Promise((done) => new Fiber(queueMicrotask).run(work(name, count), done));
  return { steps, start };
}

test('many long tasks take turns, two to a turn of the event loop', async () => {
  const { steps, start } = pacedTasks();
  const ends = [...'abcdef'].map((name) => start(name, 10));
  for (let turn = 1; turn <= 20; turn++) {
    await new Promise(setImmediate);
    expect(steps.length).toBeLessThanOrEqual(2 * turn);
  }
  await Promise.all(ends);
  expect(new Set(steps.slice(20, 26)).size).toBe(6);
});

test('a new task goes ahead of the long ones', async () => {
  const { steps, start } = pacedTasks();
  const ends = [...'abcdef'].map((name) => start(name, 10));
  while (steps.length < 20) await new Promise(setImmediate);
  const { length } = steps;
  await Promise.all([...ends, start('new', 1)]);
  expect(steps[length]).toBe('new');
});
