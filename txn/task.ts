/**
 * Work that may block is a generator. It runs synchronously until it really has to wait, so a
 * statement that meets no conflict creates no promise, and a simulator decides every interleaving.
 * Call one task from another with `yield*`; block with `yield wait`. Evaluating a `function*`
 * expression costs microseconds, so the path of a short statement must not do that.
 */
export type Task<T> = Generator<Wait, T, void>;

/**
 * Starts waiting and calls `wake` once, with an error to throw it into the task. Returns a function
 * that abandons the wait, or nothing if the wait must not be interrupted.
 */
export type Wait = (wake: (error?: Error) => void) => (() => void) | void;

/** Runs one task at a time and lets others interrupt it. */
export class Fiber {
  readonly #defer: (resume: () => void) => void;
  #interruptWait: ((error: Error) => void) | undefined;
  #pendingInterrupt: Error | undefined;

  /** Tasks resume through `defer`, so that whoever wakes one is never re-entered by it. */
  constructor(defer: (resume: () => void) => void) {
    this.#defer = defer;
  }

  /** Runs `task` up to its first wait. `done` gets what it threw, if anything. */
  run(task: Task<void>, done: (error?: unknown) => void): void {
    this.#step(task, done, undefined);
  }

  /** Throws `error` into the task at its present or next interruptible wait. */
  interrupt(error: Error): void {
    if (this.#interruptWait) this.#interruptWait(error);
    else this.#pendingInterrupt ??= error;
  }

  /** Forgets an interrupt that came too late for the work it was meant for. */
  clearInterrupt(): void {
    this.#pendingInterrupt = undefined;
  }

  #step(task: Task<void>, done: (error?: unknown) => void, thrown: Error | undefined): void {
    let step: IteratorResult<Wait, void>;
    try {
      step = thrown ? task.throw(thrown) : task.next();
    } catch (error) {
      done(error);
      return;
    }
    if (step.done) done();
    else this.#block(step.value, task, done);
  }

  #block(wait: Wait, task: Task<void>, done: (error?: unknown) => void): void {
    let woken = false;
    const wake = (error?: Error): void => {
      if (woken) return;
      woken = true;
      this.#interruptWait = undefined;
      this.#defer(() => this.#step(task, done, error));
    };
    const abandon = wait(wake);
    if (woken || !abandon) return;
    this.#interruptWait = (error) => {
      wake(error);
      abandon();
    };
    const pending = this.#pendingInterrupt;
    this.#pendingInterrupt = undefined;
    if (pending) this.#interruptWait(pending);
  }
}

/** Blocks the task until `promise` settles. An interrupt leaves the promise running. */
export function* awaitPromise<T>(promise: Promise<T>): Task<T> {
  let result: T | undefined;
  yield (wake) => {
    promise.then((value) => {
      result = value;
      wake();
    }, wake);
    return () => {};
  };
  return result as T;
}
