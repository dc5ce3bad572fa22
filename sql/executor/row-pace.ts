import type { Wait } from '../../txn/task.ts';
import type { Execution } from './execution.ts';

const strideMax = 64;

/**
 * Pauses a loop that evaluates expressions, whose rows may take nanoseconds or seconds. It reads the
 * clock after few rows at first, and after twice as many each time that the slice has not ended.
 */
export class RowPace {
  #stride = 2;
  #rowsLeft = 2;

  /** The last hundred rows or so have fitted in one slice. */
  get isBrisk(): boolean {
    return this.#stride === strideMax;
  }

  /** Call it for each row, and yield what it gives. */
  pause(execution: Execution): Wait | undefined {
    if (--this.#rowsLeft > 0) return undefined;
    const pause = execution.pause();
    this.#rowsLeft = this.#stride = pause ? 1 : Math.min(2 * this.#stride, strideMax);
    return pause;
  }
}
