import type { Task } from '../../../txn/task.ts';
import { decodeRows, encodeRow, type RowShape } from '../../storage/row-codec.ts';
import type { Row } from '../../types/type.ts';
import type { Execution } from '../execution.ts';
import { BufferedOperator } from '../operator.ts';
import type { OrderedColumn } from '../row-keys.ts';
import { Entries } from './entries.ts';
import { EntrySorter } from './entry-sorter.ts';
import { blockBytes, type Merge } from './runs.ts';

const [nullFirstTag, valueTag, nullLastTag] = [0, 1, 2];

/** A stable sort of any number of rows. Add them all, then read. */
export class Sorter extends BufferedOperator {
  readonly #columns: readonly OrderedColumn[];
  readonly #shape: RowShape;
  readonly #execution: Execution;
  readonly #entries: EntrySorter;
  readonly #block = new Entries(2 * blockBytes);
  #merge: Merge | undefined;

  constructor(columns: readonly OrderedColumn[], shape: RowShape, execution: Execution) {
    super();
    this.#columns = columns;
    this.#shape = shape;
    this.#execution = execution;
    this.#entries = new EntrySorter(execution);
  }

  /** `results` are what comes out for `rows`, and have the sorter's shape. */
  *add(rows: readonly Row[], results = rows): Task<void> {
    for (let at = 0; at < rows.length;) {
      const from = at;
      at = this.#encode(rows, results, from);
      if (this.#entries.isFull) yield* this.#entries.finishRun();
      const pause = this.#execution.pauseAfter(at - from);
      if (pause) yield pause;
    }
  }

  protected *produce(): Task<Row[] | undefined> {
    this.#merge ??= yield* this.#entries.merge();
    if (this.#merge.fill(this.#block, 'rows') === 0) return undefined;
    const rows = decodeRows(this.#shape, this.#block.take());
    const pause = this.#execution.pause();
    if (pause) yield pause;
    return rows;
  }

  /** Gives the place of the first row that is left. */
  #encode(rows: readonly Row[], results: readonly Row[], from: number): number {
    const entries = this.#entries;
    let at = from;
    for (; at < rows.length && !entries.isFull; at++) {
      const entry = entries.unsorted.startEntry();
      this.#appendKey(rows[at]);
      entries.endEntry(entry, encodeRow(this.#shape, results[at]));
    }
    return at;
  }

  #appendKey(row: Row): void {
    const entries = this.#entries.unsorted;
    for (const { index, ordering, descending, nullsFirst } of this.#columns) {
      const value = row[index];
      entries.appendByte(value !== null ? valueTag : nullsFirst ? nullFirstTag : nullLastTag);
      if (value === null) continue;
      const start = entries.length;
      entries.append(ordering.encodeKey(value));
      if (descending) entries.invert(start);
    }
  }
}
