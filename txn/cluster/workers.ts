import type { Environment } from '../../engine/environment.ts';
import { Fiber, type Task } from '../task.ts';
import { Signal } from '../waits.ts';
import { ConsensusError } from './consensus.ts';
import { NetworkError } from './network.ts';

const stopped = new Error('the node is closing');

/** The background tasks of a cluster node, which all stop together. */
export class Workers {
  readonly #environment: Environment;
  readonly #onFatal: (error: Error) => void;
  readonly #fibers = new Set<Fiber>();
  readonly #ended = new Signal();
  #stopped = false;

  constructor(environment: Environment, onFatal: (error: Error) => void) {
    this.#environment = environment;
    this.#onFatal = onFatal;
  }

  /** `onError` gets whatever the task throws, except for the stop. */
  spawn(task: Task<void>, onError: (error: Error) => void = this.#onFatal): Fiber {
    const fiber = new Fiber((resume) => this.#environment.defer(resume));
    if (this.#stopped) return fiber;
    this.#fibers.add(fiber);
    fiber.run(task, (error) => {
      this.#fibers.delete(fiber);
      this.#ended.notify();
      if (error !== undefined && !this.#stopped) onError(error as Error);
    });
    return fiber;
  }

  /**
   * Runs `round` again and again, also when etcd or a peer has failed it. Returns a function that
   * cuts the pause before the next round short.
   */
  repeat(pauseMs: number, round: () => Task<void>): () => void {
    const environment = this.#environment;
    let hurried = false;
    let endPause: (() => void) | undefined;
    function* rounds(): Task<void> {
      for (;;) {
        let failed = false;
        hurried = false;
        try {
          yield* round();
        } catch (error) {
          if (!(error instanceof ConsensusError || error instanceof NetworkError)) throw error;
          failed = true;
        }
        yield (wake) => {
          const cancel = environment.setTimer(hurried && !failed ? 0 : pauseMs, wake);
          endPause = failed ? undefined : () => (cancel(), wake());
          return cancel;
        };
        endPause = undefined;
      }
    }
    this.spawn(rounds());
    return () => {
      hurried = true;
      endPause?.();
    };
  }

  *stop(): Task<void> {
    this.#stopped = true;
    for (const fiber of this.#fibers) fiber.interrupt(stopped);
    while (this.#fibers.size > 0) yield this.#ended.wait;
  }
}

/** Lets tasks through one at a time. */
export class Mutex {
  readonly #released = new Signal();
  #held = false;

  *run<T>(task: Task<T>): Task<T> {
    while (this.#held) yield this.#released.wait;
    this.#held = true;
    try {
      return yield* task;
    } finally {
      this.#held = false;
      this.#released.notify();
    }
  }
}
