import type { Task } from '../../../txn/task.ts';
import { decodeRows, encodeRow, type RowShape } from '../../storage/row-codec.ts';
import type { Row } from '../../types/type.ts';
import type { Execution } from '../execution.ts';
import { BufferedOperator } from '../operator.ts';
import type { OrderedColumn } from '../row-keys.ts';
import { Budget } from '../spill.ts';
import { Entries } from './entries.ts';
import { placeLimit, sortEntries } from './radix-sort.ts';
import { blockBytes, Merge, Run } from './runs.ts';

/** So much is sorted within the processor's cache, and in about a millisecond. */
const runRowsMax = 16_384;
const runBytesMax = placeLimit / 2;

const [nullFirstTag, valueTag, nullLastTag] = [0, 1, 2];

/**
 * A stable merge sort of any number of rows. Add them all, then read. Whenever the runs in memory
 * outgrow `work_mem`, they are merged into one on disk.
 */
export class Sorter extends BufferedOperator {
  readonly #columns: readonly OrderedColumn[];
  readonly #shape: RowShape;
  readonly #execution: Execution;
  readonly #unsorted = new Entries(4 * blockBytes);
  readonly #places = new Float64Array(runRowsMax);
  readonly #block = new Entries(2 * blockBytes);
  readonly #onDisk: Run[] = [];
  #inMemory: Run[] = [];
  #budget: Budget;
  #unsortedCount = 0;
  #merge: Merge | undefined;

  constructor(columns: readonly OrderedColumn[], shape: RowShape, execution: Execution) {
    super();
    this.#columns = columns;
    this.#shape = shape;
    this.#execution = execution;
    this.#budget = new Budget(execution);
  }

  /** `results` are what comes out for `rows`, and have the sorter's shape. */
  *add(rows: readonly Row[], results = rows): Task<void> {
    for (let at = 0; at < rows.length;) {
      const from = at;
      at = this.#encode(rows, results, from);
      if (this.#isFull) yield* this.#finishRun();
      const pause = this.#execution.pauseAfter(at - from);
      if (pause) yield pause;
    }
  }

  protected *produce(): Task<Row[] | undefined> {
    if (!this.#merge) {
      yield* this.#finishRun();
      this.#merge = new Merge([...this.#onDisk, ...this.#inMemory]);
    }
    if (this.#merge.fill(this.#block, 'rows') === 0) return undefined;
    const rows = decodeRows(this.#shape, this.#block.take());
    const pause = this.#execution.pause();
    if (pause) yield pause;
    return rows;
  }

  get #isFull(): boolean {
    return this.#unsortedCount === runRowsMax || this.#unsorted.length >= runBytesMax;
  }

  /** Gives the place of the first row that is left. */
  #encode(rows: readonly Row[], results: readonly Row[], from: number): number {
    const entries = this.#unsorted;
    let at = from;
    for (; at < rows.length && !this.#isFull; at++) {
      const entry = entries.startEntry();
      this.#appendKey(rows[at]);
      entries.endEntry(entry, encodeRow(this.#shape, results[at]));
      this.#places[this.#unsortedCount++] = entry;
    }
    return at;
  }

  #appendKey(row: Row): void {
    const entries = this.#unsorted;
    for (const { index, ordering, descending, nullsFirst } of this.#columns) {
      const value = row[index];
      entries.appendByte(value !== null ? valueTag : nullsFirst ? nullFirstTag : nullLastTag);
      if (value === null) continue;
      const start = entries.length;
      entries.append(ordering.encodeKey(value));
      if (descending) entries.invert(start);
    }
  }

  *#finishRun(): Task<void> {
    const run = new Run();
    this.#inMemory.push(run);
    if (this.#unsortedCount === 0) return;
    const places = this.#places.subarray(0, this.#unsortedCount);
    yield* sortEntries(this.#unsorted, places, this.#execution);
    this.#write(places, run);
    this.#budget.chargeBytes(this.#unsorted.length);
    this.#unsorted.length = this.#unsortedCount = 0;
    if (this.#budget.exceeded) yield* this.#spill();
  }

  #write(places: Float64Array, run: Run): void {
    const [entries, block] = [this.#unsorted, this.#block];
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
