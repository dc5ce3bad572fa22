import { SqlError } from '../errors.ts';

const stepsMax = 20_000_000;

/** Ends a call whose work grows faster than its input, since a scalar function cannot yield. */
export class StepBudget {
  readonly #work: string;
  #spent = 0;

  constructor(work: string) {
    this.#work = work;
  }

  spend(steps = 1): void {
    if ((this.#spent += steps) <= stepsMax) return;
    throw new SqlError('54000', `${this.#work} needs more than ${stepsMax} steps for one value`);
  }
}
