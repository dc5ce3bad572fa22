/**
 * The last defence against work that cannot pause, such as one call on enormous values. Whatever
 * may be repeated without a pause says so here, and fails once it has held the thread for too long.
 */
import { SqlError } from './errors.ts';

/** Of the processor's time, so that a busy or suspended machine fails no statement. */
const heldSecondsMax = 10;
const checkIntervalSteps = 2 ** 22;

let stepsToCheck = checkIntervalSteps;
/** Set at the first check since the thread was last given up. */
let deadline: number | undefined;

/** A step is about as much as reading or writing one character. */
export function noteWork(steps: number): void {
  if ((stepsToCheck -= steps) < 0) checkTime();
}

function checkTime(): void {
  stepsToCheck = checkIntervalSteps;
  const seconds = process.cpuUsage().user / 1e6;
  if (deadline === undefined) {
    deadline = seconds + heldSecondsMax;
    queueMicrotask(() => (deadline = undefined));
  } else if (seconds > deadline) {
    deadline = seconds + heldSecondsMax;
    throw new SqlError('54000', 'statement is holding up the server', {
      detail: `One step of it, which cannot pause, has run for ${heldSecondsMax} seconds.`,
      hint: 'Work on smaller values.',
    });
  }
}
