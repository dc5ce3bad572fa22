import type { Task } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import { noteWork } from '../overrun.ts';
import type { Pacing } from './routine.ts';

const stepsMax = 20_000_000;
/** Work that can pause asks to after this many steps, which take well under a millisecond. */
export const stepsPerPause = 20_000;

/** Ends a call whose work grows faster than its input, where it cannot pause. */
export class StepBudget implements Pacing {
  readonly #work: string;
  #spent = 0;

  constructor(work: string) {
    this.#work = work;
  }

  pause(): undefined {
    this.spend(stepsPerPause);
  }

  spend(steps = 1): void {
    noteWork(16 * steps);
    if ((this.#spent += steps) <= stepsMax) return;
    throw new SqlError('54000', `${this.#work} needs more than ${stepsMax} steps for one value`);
  }
}

/** Runs to its end a task whose only waits are pauses. */
export function withoutPausing<T>(work: string, start: (pacing: Pacing) => Task<T>): T {
  return start(new StepBudget(work)).next().value as T;
}
