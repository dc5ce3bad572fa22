/**
 * Tasks that cost no generator unless they really wait, for the path of a short statement. A
 * function that returns one has begun its work, and may have thrown, by the time that it returns.
 */
import type { Task, Wait } from './task.ts';

class Finished<T> {
  readonly done = true;
  readonly value: T;

  constructor(value: T) {
    this.value = value;
  }

  next(): this {
    return this;
  }

  [Symbol.iterator](): this {
    return this;
  }
}

/** Since it never waits, nothing is ever thrown into it, and it can be used again and again. */
export function finished<T>(value: T): Task<T> {
  return new Finished(value) as unknown as Task<T>;
}

export const nothingToDo = finished<void>(undefined);

/** Gives `value`, after `pause` if there is one. */
export function afterPause<T>(pause: Wait | undefined, value: T): Task<T> {
  return pause ? pausing(pause, value) : finished(value);
}

function* pausing<T>(pause: Wait, value: T): Task<T> {
  yield pause;
  return value;
}

/** Starts `task` now, and passes its result through `convert`. The caller must run what it gets. */
export function andThen<T, U>(task: Task<T>, convert: (value: T) => U): Task<U> {
  const step = task.next();
  if (step.done) return finished(convert(step.value));
  return resumed(task, step.value, (value) => finished(convert(value)));
}

/** Like `andThen`, where what follows may wait too. */
export function andThenRun<T, U>(task: Task<T>, follow: (value: T) => Task<U>): Task<U> {
  const step = task.next();
  return step.done ? follow(step.value) : resumed(task, step.value, follow);
}

function* resumed<T, U>(task: Task<T>, first: Wait, follow: (value: T) => Task<U>): Task<U> {
  let step: IteratorResult<Wait, T> = { value: first };
  while (!step.done) {
    try {
      yield step.value;
    } catch (error) {
      step = task.throw(error);
      continue;
    }
    step = task.next();
  }
  return yield* follow(step.value);
}
