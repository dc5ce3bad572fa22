/**
 * Rows are stored in key order, so one that comes out of order costs a search of the store and an
 * intent of its own. From the first batch that is scattered, a large statement therefore keeps its
 * rows back, and stores them in order when its input ends.
 */
import type { Key } from '../../engine/bytes.ts';
import type { Task } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';
import { PairSorter, type Pairs } from './pair-sorter.ts';

/** For COPY each row has its line in the input, which an error names. */
export interface NumberedRows extends Pairs {
  readonly lines: readonly number[];
}

export const largeBatchRows = 256;
/** Input of this size is stored as it came, so the duplicate that it reports is its first. */
const heldBytesMax = 1 << 19;
/** A batch is scattered if more than this share of its keys are below the one before. */
const descentShareMax = 1 / 64;
const lineBytes = 5;

export class RowBacklog {
  readonly #execution: Execution;
  #sorter: PairSorter | undefined;
  readonly #held: NumberedRows[] = [];
  #bytes = 0;

  constructor(execution: Execution) {
    this.#execution = execution;
  }

  get isEmpty(): boolean {
    return this.#bytes === 0;
  }

  mayWant(rowCount: number): boolean {
    return !this.isEmpty || rowCount >= largeBatchRows;
  }

  wants(keys: readonly Key[]): boolean {
    if (!this.isEmpty) return true;
    let descents = 0;
    for (let at = 1; at < keys.length; at++) if (keys[at] < keys[at - 1]) descents++;
    return descents > keys.length * descentShareMax;
  }

  *add(rows: NumberedRows): Task<void> {
    this.#held.push(rows);
    for (const value of rows.values) this.#bytes += lineBytes + value.length;
    if (this.#bytes <= heldBytesMax) return;
    this.#sorter ??= new PairSorter(this.#execution);
    for (const { keys, values, lines } of this.#held.splice(0)) {
      const numbered = values.map((value, at) => encodeLine(lines[at] ?? 0) + value);
      yield* this.#sorter.add({ keys, values: numbered });
    }
  }

  /** Of two rows with one key, the earlier comes first. */
  *drain(store: (rows: NumberedRows) => Task<void>): Task<void> {
    const sorter = this.#sorter;
    this.#sorter = undefined;
    this.#bytes = 0;
    for (const rows of this.#held.splice(0)) yield* store(rows);
    if (!sorter) return;
    yield* sorter.drain(({ keys, values }) =>
      store({
        keys,
        values: values.map((value) => value.slice(lineBytes)),
        lines: values.map(decodeLine),
      }),
    );
  }
}

function encodeLine(line: number): string {
  const high = Math.floor(line / 2 ** 32);
  return String.fromCharCode(high, line >>> 24, (line >> 16) & 255, (line >> 8) & 255, line & 255);
}

function decodeLine(bytes: string): number {
  let line = 0;
  for (let at = 0; at < lineBytes; at++) line = line * 256 + bytes.charCodeAt(at);
  return line;
}
