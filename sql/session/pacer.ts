import type { Wait } from '../../txn/task.ts';

const sliceMs = 1;

type Queue = Set<() => void>;

/**
 * Shares the thread. Work that has run for a slice waits here, and all that waits shares two slices
 * in each turn of the event loop, so a turn is as short beside a hundred long statements as beside
 * one. The first slice goes to work that has just come in, which is likely to end soon.
 */
export class Pacer {
  readonly #arrived: Queue = new Set();
  readonly #continuing: Queue = new Set();
  /** The queue whose slice it is. */
  #serving: Queue | undefined;
  #sliceEndMs = 0;
  #isScheduled = false;

  /** After an idle spell the first caller is paused early, which costs it one turn. */
  pause(nowMs = performance.now()): Wait | undefined {
    return nowMs < this.#sliceEndMs ? undefined : this.#wait;
  }

  readonly #wait: Wait = (wake) => {
    const queue = this.#serving ? this.#continuing : this.#arrived;
    queue.add(wake);
    this.#schedule();
    return () => void queue.delete(wake);
  };

  #schedule(): void {
    if (!this.#isScheduled) setImmediate(this.#takeTurn);
    this.#isScheduled = true;
  }

  readonly #takeTurn = (): void => {
    this.#isScheduled = false;
    this.#startSlice(this.#arrived);
  };

  #startSlice(queue: Queue): void {
    this.#serving = queue;
    this.#sliceEndMs = performance.now() + sliceMs;
    this.#serveNext();
  }

  readonly #serveNext = (): void => {
    const queue = this.#serving as Queue;
    const [wake] = queue;
    if (wake && performance.now() < this.#sliceEndMs) {
      queue.delete(wake);
      wake();
      // A woken task goes on in a microtask, so this one runs when it has stopped again.
      return queueMicrotask(this.#serveNext);
    }
    if (queue === this.#arrived) return this.#startSlice(this.#continuing);
    this.#serving = undefined;
    if (this.#arrived.size + this.#continuing.size > 0) this.#schedule();
  };
}
