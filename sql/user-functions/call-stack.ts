/**
 * Calls that nest deeply are kept on the heap. JavaScript's own stack could otherwise overflow at any
 * place, such as halfway through taking a lock.
 */
import type { Task, Wait } from '../../txn/task.ts';

/** Shallower calls run as ordinary tasks. */
const plainDepthMax = 4;

/** By a wait that stands for a call, the call's work. Only `drive` is ever handed such a wait. */
const nestedCalls = new WeakMap<Wait, Task<void>>();

/** `task` must not have begun. `depth` counts the calls that it is inside of. */
export function atDepth<T>(depth: number, task: Task<T>): Task<T> {
  return depth < plainDepthMax ? task : apart(task, depth === plainDepthMax);
}

function* apart<T>(task: Task<T>, isFirst: boolean): Task<T> {
  let result: T | undefined;
  const work = (function* (): Task<void> {
    result = yield* task;
  })();
  if (isFirst) yield* drive(work);
  else {
    const wait: Wait = (wake) => wake(new Error('a nested call has left its stack'));
    nestedCalls.set(wait, work);
    yield wait;
  }
  return result as T;
}

function* drive(first: Task<void>): Task<void> {
  const stack = [first];
  let failure: { readonly error: unknown } | undefined;
  while (stack.length > 0) {
    const top = stack[stack.length - 1];
    let isWaiting = false;
    try {
      const step = failure ? top.throw(failure.error) : top.next();
      failure = undefined;
      const nested = step.done ? undefined : nestedCalls.get(step.value);
      if (step.done) stack.pop();
      else if (nested) stack.push(nested);
      else {
        isWaiting = true;
        yield step.value;
      }
    } catch (error) {
      failure = { error };
      if (!isWaiting) stack.pop();
    }
  }
  if (failure) throw failure.error;
}
