import type { Environment } from '../engine/environment.ts';
import type { Wait } from './task.ts';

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
