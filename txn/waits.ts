import type { Environment } from '../engine/environment.ts';
import { Fiber, type Task, type Wait } from './task.ts';

const nothingToUndo = (): void => {};

/** For a wait that does no harm by going on after its task has left it. */
export function interruptible(start: (wake: (error?: Error) => void) => void): Wait {
  return (wake) => {
    start(wake);
    return nothingToUndo;
  };
}

/** Lets the event loop serve whoever else is ready. */
export function nextTurn(environment: Environment): Wait {
  return interruptible((wake) => environment.defer(wake));
}

export function sleep(environment: Environment, delayMs: number): Wait {
  return (wake) => environment.setTimer(delayMs, wake);
}

/** Wakes all who wait for it. They look again at whatever they were waiting for. */
export class Signal {
  readonly #waiters = new Set<() => void>();

  readonly wait: Wait = (wake) => {
    this.#waiters.add(wake);
    return () => void this.#waiters.delete(wake);
  };

  notify(): void {
    if (this.#waiters.size === 0) return;
    const waiters = [...this.#waiters];
    this.#waiters.clear();
    for (const wake of waiters) wake();
  }
}

/** Runs the tasks side by side. The first error, or an interrupt, ends those that are left. */
export function* together(environment: Environment, tasks: readonly Task<void>[]): Task<void> {
  if (tasks.length === 1) return yield* tasks[0];
  const fibers = tasks.map(() => new Fiber((resume) => environment.defer(resume)));
  const ended = new Signal();
  let running = tasks.length;
  let failure: Error | undefined;
  const fail = (error: Error): void => {
    if (failure) return;
    failure = error;
    for (const fiber of fibers) fiber.interrupt(error);
  };
  for (const [index, task] of tasks.entries()) {
    fibers[index].run(task, (error) => {
      if (error !== undefined) fail(error as Error);
      if (--running === 0) ended.notify();
    });
  }
  for (;;) {
    if (running === 0) break;
    try {
      yield ended.wait;
    } catch (interrupt) {
      fail(interrupt as Error);
    }
  }
  if (failure) throw failure;
}
