import type { Wait } from '../../txn/task.ts';

const sliceMs = 2;

/** Shares the thread: work that has run for a slice lets the event loop take a turn. */
export class Pacer {
  #sliceEndMs = 0;

  /** After an idle spell the first caller is paused early, which costs it one turn. */
  pause(): Wait | undefined {
    return performance.now() < this.#sliceEndMs ? undefined : this.#nextTurn;
  }

  readonly #nextTurn: Wait = (wake) => {
    const turn = setImmediate(() => {
      this.#sliceEndMs = performance.now() + sliceMs;
      wake();
    });
    return () => clearImmediate(turn);
  };
}
