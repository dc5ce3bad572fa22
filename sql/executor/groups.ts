import type { Task } from '../../txn/task.ts';
import type { Accumulator } from '../functions/routine.ts';
import { batchLimit, isBatchFull, noteValue } from '../memory.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row } from '../types/type.ts';
import type { Execution } from './execution.ts';
import { KeySet } from './key-map.ts';
import { consume, RowsOperator } from './operator.ts';
import type { Hasher, RowOrder } from './row-keys.ts';
import { sortRows } from './sort.ts';

export type Feed = (accumulator: Accumulator, row: Row) => void;

export interface CompiledCall {
  readonly start: (execution: Execution) => Accumulator;
  readonly add: Feed;
  /** Set if a group's rows are kept, to be added in this order at the end. */
  readonly order: RowOrder | undefined;
  readonly distinct: Hasher | undefined;
}

/** A group's state for a call with DISTINCT or ORDER BY. Other calls have just an accumulator. */
class Gathering {
  readonly accumulator: Accumulator;
  readonly #call: CompiledCall;
  #seen: KeySet | undefined;
  #held: Row[] | undefined;

  constructor(call: CompiledCall, execution: Execution) {
    this.accumulator = call.start(execution);
    this.#call = call;
  }

  add(row: Row): void {
    const { add, order, distinct } = this.#call;
    if (distinct && !(this.#seen ??= new KeySet()).add(distinct(row))) return;
    if (order) (this.#held ??= []).push(row);
    else add(this.accumulator, row);
  }

  *finish(execution: Execution): Task<Accumulator> {
    const { add, order } = this.#call;
    if (!order || !this.#held) return this.accumulator;
    const sorted = new RowsOperator(execution, yield* sortRows(this.#held, order, execution));
    yield* consume(sorted, execution, (rows) => rows.forEach((row) => add(this.accumulator, row)));
    return this.accumulator;
  }
}

export interface GroupShape {
  /** The input columns that each group repeats. */
  readonly repeated: readonly number[];
  readonly calls: readonly CompiledCall[];
}

const pageBits = 10;
const pageMask = (1 << pageBits) - 1;

/**
 * The groups of one aggregation, numbered from zero. Each is its repeated columns and then the state
 * of each call. They lie side by side in pages, which leaves the collector far fewer objects to move.
 */
export class Groups {
  count = 0;
  readonly #shape: GroupShape;
  readonly #width: number;
  readonly #execution: Execution;
  readonly #pages: Row[] = [];

  constructor(shape: GroupShape, execution: Execution) {
    this.#shape = shape;
    this.#width = shape.repeated.length + shape.calls.length;
    this.#execution = execution;
  }

  /** Gives the new group's number. It has no rows yet, not even `first`. */
  start(first: Row): number {
    const { repeated, calls } = this.#shape;
    const page = (this.#pages[this.count >> pageBits] ??= []);
    for (const index of repeated) page.push(first[index]);
    for (const call of calls) {
      const gathers = call.order || call.distinct;
      page.push(gathers ? new Gathering(call, this.#execution) : call.start(this.#execution));
    }
    return this.count++;
  }

  add(group: number, row: Row): void {
    const { repeated, calls } = this.#shape;
    const page = this.#pages[group >> pageBits];
    const states = (group & pageMask) * this.#width + repeated.length;
    for (let at = 0; at < calls.length; at++) {
      const { add, order, distinct } = calls[at];
      if (order || distinct) (page[states + at] as Gathering).add(row);
      else add(page[states + at] as Accumulator, row);
    }
  }

  /** Gives the rows of some groups, from `first` on, and forgets them. */
  *finish(first: number): Task<Row[]> {
    const width = this.#width;
    const { length } = this.#shape.repeated;
    const page = this.#pages[first >> pageBits];
    const end = Math.min((first | pageMask) + 1, this.count);
    const rows: Row[] = [];
    for (let group = first, full = batchLimit(); group < end && !isBatchFull(full); group++) {
      const row = unfilledRow(width);
      for (let at = 0, place = (group & pageMask) * width; at < width; at++, place++) {
        let value = page[place];
        if (value instanceof Gathering) value = yield* value.finish(this.#execution);
        row[at] = at < length ? value : noteValue((value as Accumulator).result());
        page[place] = null;
      }
      rows.push(row);
    }
    return rows;
  }
}
