/** The operators that look at one row at a time. */
import { afterPause, andThenRun } from '../../txn/eager.ts';
import type { Task, Wait } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import { batchLimit, isBatchFull } from '../memory.ts';
import type { Row } from '../types/type.ts';
import { valueOf, type Compiled } from './compile-expression.ts';
import type { Execution } from './execution.ts';
import { batchRows, type Opener, type Operator } from './operator.ts';
import type { Comparator } from './row-keys.ts';
import { RowPace } from './row-pace.ts';

const noRow: Row = [];

export class ValuesOperator implements Operator {
  readonly #tuples: readonly Compiled<Row>[];
  readonly #execution: Execution;
  #position = 0;

  constructor(tuples: readonly Compiled<Row>[], execution: Execution) {
    this.#tuples = tuples;
    this.#execution = execution;
  }

  get ended(): boolean {
    return this.#position === this.#tuples.length;
  }

  next(limit: number): Task<Row[]> {
    const execution = this.#execution;
    const tuple = this.#tuples[0];
    if (this.#tuples.length !== 1 || this.ended || tuple.suspends) return this.#nextMany(limit);
    this.#position++;
    return afterPause(execution.pauseAfter(1), [tuple.evaluate(noRow, execution)]);
  }

  *#nextMany(limit: number): Task<Row[]> {
    const execution = this.#execution;
    const rows: Row[] = [];
    for (const pace = new RowPace(); rows.length < limit && !this.ended;) {
      const tuple = this.#tuples[this.#position++];
      rows.push(
        tuple.suspends ? yield* tuple.evaluate(noRow, execution) : tuple.evaluate(noRow, execution),
      );
      const pause = pace.pause(execution);
      if (pause) yield pause;
    }
    return yield* afterPause(execution.pauseAfter(rows.length), rows);
  }
}

export class ProjectOperator implements Operator {
  readonly #input: Operator;
  readonly #row: Compiled<Row>;
  readonly #execution: Execution;
  readonly #pace = new RowPace();
  /** The rest of a batch whose results were too large to make at once. */
  #unread: Row[] | undefined;

  constructor(input: Operator, row: Compiled<Row>, execution: Execution) {
    this.#input = input;
    this.#row = row;
    this.#execution = execution;
  }

  keepOnly(count: number): void {
    this.#input.keepOnly?.(count);
  }

  get ended(): boolean {
    return !this.#unread && this.#input.ended === true;
  }

  next(limit: number): Task<Row[]> {
    if (this.#unread) return this.#project(this.#unread, limit);
    return andThenRun(this.#input.next(limit), (input) => this.#project(input, limit));
  }

  #project(input: Row[], limit: number): Task<Row[]> {
    const made = this.#row;
    if (made.suspends) return this.#projectWaiting(input, limit, made.evaluate);
    const rows: Row[] = [];
    const count = Math.min(input.length, limit);
    for (const full = batchLimit(); rows.length < count && !isBatchFull(full);) {
      rows[rows.length] = made.evaluate(input[rows.length], this.#execution);
      const pause = this.#pace.pause(this.#execution);
      if (pause) return this.#handOn(input, rows, pause);
    }
    return this.#handOn(input, rows);
  }

  *#projectWaiting(
    input: Row[],
    limit: number,
    evaluate: (row: Row, execution: Execution) => Task<Row>,
  ): Task<Row[]> {
    const rows: Row[] = [];
    const count = Math.min(input.length, limit);
    for (const full = batchLimit(); rows.length < count && !isBatchFull(full);) {
      rows.push(yield* evaluate(input[rows.length], this.#execution));
      const pause = this.#pace.pause(this.#execution);
      if (pause) yield pause;
    }
    return yield* this.#handOn(input, rows);
  }

  #handOn(input: Row[], rows: Row[], pause?: Wait): Task<Row[]> {
    this.#unread = rows.length < input.length ? input.slice(rows.length) : undefined;
    return afterPause(pause ?? (this.#unread && this.#execution.pause()), rows);
  }
}

export class LimitOperator implements Operator {
  readonly #input: Operator;
  readonly #bounds: Compiled<Row>;
  readonly #execution: Execution;
  readonly #ties: Comparator | undefined;
  #remaining: number | undefined;
  /** With ties, the last row given, until one differs from it. */
  #last: Row | undefined;

  /** `bounds` gives the count and the offset. */
  constructor(
    input: Opener,
    bounds: Compiled<Row>,
    ties: Comparator | undefined,
    execution: Execution,
  ) {
    this.#ties = ties;
    this.#input = input(execution);
    this.#bounds = bounds;
    this.#execution = execution;
  }

  get ended(): boolean {
    return (
      this.#remaining !== undefined &&
      ((this.#remaining === 0 && !this.#last) || this.#input.ended === true)
    );
  }

  *next(limit: number): Task<Row[]> {
    this.#remaining ??= yield* this.#start();
    if (this.#remaining === 0) return this.#last ? yield* this.#nextTie(this.#last) : [];
    const rows = yield* this.#input.next(Math.min(limit, this.#remaining));
    this.#remaining -= rows.length;
    if (this.#ties) this.#last = rows.at(-1)?.slice();
    return rows;
  }

  /** One row at a time, so that no more are read or locked than it takes to see the end. */
  *#nextTie(last: Row): Task<Row[]> {
    const rows = yield* this.#input.next(1);
    if (rows.length > 0 && this.#ties?.(last, rows[0]) === 0) return rows;
    this.#last = undefined;
    return [];
  }

  *#start(): Task<number> {
    const values = yield* valueOf(this.#bounds, noRow, this.#execution);
    const [count, offset] = [Number(values[0] ?? Infinity), Number(values[1] ?? 0)];
    if (offset < 0) throw new SqlError('2201X', 'OFFSET must not be negative');
    if (count < 0) throw new SqlError('2201W', 'LIMIT must not be negative');
    if (!this.#ties) this.#input.keepOnly?.(count + offset);
    for (let skipped = 0; skipped < offset && count > 0;) {
      const rows = yield* this.#input.next(Math.min(offset - skipped, batchRows));
      if (rows.length === 0) return 0;
      skipped += rows.length;
    }
    return count;
  }
}
