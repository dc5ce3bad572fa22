import type { Environment } from '../engine/environment.ts';
import { Fiber, type Task } from './task.ts';
import { nextTurn, Signal } from './waits.ts';

const stopped = new Error('the node is closing');

/** Works through a queue in a fiber of its own. What it leaves undone, recovery finds again. */
export class BackgroundJob<Item> {
  readonly #environment: Environment;
  readonly #fiber: Fiber;
  readonly #work: (items: Item[]) => Task<void>;
  readonly #onFatal: (error: Error) => void;
  readonly #ended = new Signal();
  #queue: Item[] = [];
  #running = false;
  #stopped = false;

  /** `work` gets all the items that have gathered, oldest first. */
  constructor(
    environment: Environment,
    work: (items: Item[]) => Task<void>,
    onFatal: (error: Error) => void,
  ) {
    this.#environment = environment;
    this.#fiber = new Fiber((resume) => environment.defer(resume));
    this.#work = work;
    this.#onFatal = onFatal;
  }

  /** Whether items wait behind those that are being worked on. */
  get hasBacklog(): boolean {
    return this.#queue.length > 0;
  }

  add(item: Item): void {
    this.#queue.push(item);
    if (this.#running || this.#stopped) return;
    this.#running = true;
    this.#fiber.run(this.#drain(), (error) => {
      this.#running = false;
      this.#ended.notify();
      if (error === undefined || error === stopped) return;
      this.#stopped = true;
      this.#onFatal(error as Error);
    });
  }

  *idle(): Task<void> {
    while (this.#running) yield this.#ended.wait;
  }

  *stop(): Task<void> {
    this.#stopped = true;
    this.#fiber.interrupt(stopped);
    yield* this.idle();
  }

  *#drain(): Task<void> {
    while (this.#queue.length > 0) {
      yield nextTurn(this.#environment);
      const items = this.#queue;
      this.#queue = [];
      yield* this.#work(items);
    }
  }
}
