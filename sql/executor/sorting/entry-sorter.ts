import type { Bytes } from '../../../engine/bytes.ts';
import type { Task } from '../../../txn/task.ts';
import type { Execution } from '../execution.ts';
import { Budget } from '../spill.ts';
import { Entries } from './entries.ts';
import { placesMax, sortEntries } from './radix-sort.ts';
import { blockBytes, Merge, Run } from './runs.ts';

const runBytesMax = 1 << 20;

/**
 * A stable merge sort of any number of entries. Add them all, then `merge`. Whenever the runs in
 * memory outgrow `work_mem`, they are merged into one on disk.
 */
export class EntrySorter {
  /** Start an entry and append its key here, then call `endEntry`. */
  readonly unsorted = new Entries(4 * blockBytes);
  readonly #execution: Execution;
  readonly #places = new Int32Array(placesMax);
  readonly #block = new Entries(2 * blockBytes);
  readonly #onDisk: Run[] = [];
  #inMemory: Run[] = [];
  #budget: Budget;
  #unsortedCount = 0;

  constructor(execution: Execution) {
    this.#execution = execution;
    this.#budget = new Budget(execution);
  }

  /** Run `finishRun` before adding more. */
  get isFull(): boolean {
    return this.#unsortedCount === placesMax || this.unsorted.length >= runBytesMax;
  }

  endEntry(entry: number, row: Bytes): void {
    this.unsorted.endEntry(entry, row);
    this.#places[this.#unsortedCount++] = entry;
  }

  *merge(): Task<Merge> {
    yield* this.finishRun();
    return new Merge([...this.#onDisk, ...this.#inMemory]);
  }

  *finishRun(): Task<void> {
    const run = new Run();
    this.#inMemory.push(run);
    if (this.#unsortedCount === 0) return;
    const places = this.#places.subarray(0, this.#unsortedCount);
    yield* sortEntries(this.unsorted, places, this.#execution);
    this.#write(places, run);
    this.#budget.chargeBytes(this.unsorted.length);
    this.unsorted.length = this.#unsortedCount = 0;
    if (this.#budget.exceeded) yield* this.#spill();
  }

  #write(places: Int32Array, run: Run): void {
    const [entries, block] = [this.unsorted, this.#block];
    for (let at = 0; at < places.length; at++) {
      block.copy(entries, places[at], entries.end(places[at]));
      if (block.length >= blockBytes) run.write(block);
    }
    run.write(block);
  }

  *#spill(): Task<void> {
    const execution = this.#execution;
    const run = new Run(execution.scratch);
    for (const merge = new Merge(this.#inMemory); merge.fill(this.#block, 'entries') > 0;) {
      run.write(this.#block);
      const pause = execution.pause();
      if (pause) yield pause;
    }
    this.#onDisk.push(run);
    this.#inMemory = [];
    this.#budget = new Budget(execution);
  }
}
