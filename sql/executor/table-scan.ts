import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Page } from '../../txn/api.ts';
import { afterPause, andThen, andThenRun, finished } from '../../txn/eager.ts';
import type { Task } from '../../txn/task.ts';
import { batchLimit, isBatchFull } from '../memory.ts';
import type { Plan, PlanNode, TableScan } from '../planner/plan.ts';
import { keyspacePrefix } from '../storage/keys.ts';
import { prefetchRows, rowFiller } from '../storage/row-codec.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row } from '../types/type.ts';
import type { Compiled } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import type { Opener, Operator, RowTest } from './operator.ts';
import { targetsOf, type Target } from './scan-targets.ts';

type Fill = ReturnType<typeof rowFiller>;

/** A test, and what decodes the columns that it reads and no earlier test has. */
interface Screen {
  readonly indexes: readonly number[];
  readonly fill: Fill;
  readonly test: RowTest;
}

interface ScanProgram {
  /** Evaluates the values that the ranges compare with. */
  readonly values: Compiled<Row>;
  readonly targets: (values: Row) => Target[];
  readonly reverse: boolean;
  /** Set when entries of a secondary index are read, which lead to rows under this prefix. */
  readonly rowPrefix: Key | undefined;
  readonly plan: TableScan;
  readonly fill: Fill;
  readonly width: number;
  /** Where a row's key goes, if it is wanted. */
  readonly keyIndex: number;
}

const noRow: Row = [];
const noScreens: readonly Screen[] = [];
const readAheadFactor = 3;
const readAheadMax = 1024;
/** So many rows stay in the processor's first cache. */
const prefetchedRows = 128;

const runsInputOnce = new Set<Plan['kind']>([
  'project',
  'filter',
  'limit',
  'sort',
  'aggregate',
  'lock',
  'modify',
]);

export function compileTableScan(plan: TableScan, compiler: Compiler): Opener {
  const { table, index, ranges, positions, withKey, reverse } = plan;
  const expressions = ranges.flatMap(({ matches, bounds }) =>
    [...matches, ...bounds].map((part) => part.value),
  );
  const prefix = keyspacePrefix(index?.keyspace ?? table.keyspace);
  // To count rows, or to see that there is one, an index's entries are enough.
  const readsRows = positions.length > 0 || withKey;
  const program: ScanProgram = {
    values: compiler.row(expressions, []),
    reverse,
    rowPrefix:
      index === table.primaryKey || !readsRows ? undefined : keyspacePrefix(table.keyspace),
    targets: targetsOf(ranges, prefix, index?.keys ?? [], index?.unique ?? false, reverse),
    plan,
    fill: rowFiller(table, positions),
    width: positions.length + Number(withKey),
    keyIndex: withKey ? positions.length : -1,
  };
  if (keysReadBy(plan) > 1 || !index?.unique || program.values.suspends) {
    return (execution) => new TableScanOperator(program, execution);
  }
  return (execution) => new RowLookupOperator(program, execution);
}

/** The most keys that this step adds to a plan's reads. One that may repeat its input has no bound. */
export function keysReadBy(plan: PlanNode): number {
  if (plan.kind !== 'tableScan') return runsInputOnce.has(plan.kind) ? 0 : Infinity;
  const { index, table, ranges } = plan;
  if (!index || index !== table.primaryKey || ranges.length !== 1) return Infinity;
  const given = ranges[0].matches.filter(({ kind }) => kind === 'value');
  return given.length === index.keys.length ? 1 : Infinity;
}

/** Reads the one row that has a given primary key, which is what most statements do. */
class RowLookupOperator implements Operator {
  ended = false;
  readonly #program: ScanProgram;
  readonly #execution: Execution;

  constructor(program: ScanProgram, execution: Execution) {
    this.#program = program;
    this.#execution = execution;
  }

  next(): Task<Row[]> {
    const execution = this.#execution;
    const { values, targets } = this.#program;
    const key = this.ended ? undefined : targets(values.evaluate(noRow, execution) as Row)[0];
    this.ended = true;
    if (typeof key !== 'string') return finished([]);
    return andThenRun(execution.snapshot.get(key), (bytes) => {
      const rows = bytes === undefined ? [] : [decodeRow(this.#program, key, bytes)];
      return afterPause(execution.pauseAfter(1), rows);
    });
  }
}

class TableScanOperator implements Operator {
  readonly readsAhead = true;
  readonly #program: ScanProgram;
  readonly #execution: Execution;
  #targets: Target[] | undefined;
  #position = 0;
  /** A page that has entries left, from `#taken` on. */
  #page: Page | undefined;
  #taken = 0;
  #scanned = 0;
  #screens: readonly Screen[] = noScreens;
  /** Decodes what no screen has. */
  #fill: Fill;

  constructor(program: ScanProgram, execution: Execution) {
    this.#program = program;
    this.#execution = execution;
    this.#fill = program.fill;
  }

  screen(indexes: readonly number[], test: RowTest): void {
    const { table, positions } = this.#program.plan;
    const undecoded = [...positions.keys()].filter(
      (index) => !this.#screens.some((screen) => screen.indexes.includes(index)),
    );
    const filler = (tested: boolean): Fill => {
      const places = undecoded.filter((index) => indexes.includes(index) === tested);
      return rowFiller(
        table,
        places.map((index) => positions[index]),
        places,
      );
    };
    this.#screens = [...this.#screens, { indexes, fill: filler(true), test }];
    this.#fill = filler(false);
  }

  get ended(): boolean {
    return !this.#page && this.#position === this.#targets?.length;
  }

  *next(limit: number): Task<Row[]> {
    const execution = this.#execution;
    const program = this.#program;
    const { values, rowPrefix } = program;
    const targets = (this.#targets ??= program.targets(
      values.suspends
        ? yield* values.evaluate(noRow, execution)
        : values.evaluate(noRow, execution),
    ));
    const rows: Row[] = [];
    const full = batchLimit();
    while (rows.length < limit && (this.#page || this.#position < targets.length)) {
      const target = targets[this.#position];
      let cutShort = false;
      let read = 1;
      if (!this.#page && typeof target === 'string') {
        this.#position++;
        const found = yield* execution.snapshot.get(target);
        if (found !== undefined && rowPrefix) yield* this.#fetch(rows, rowPrefix + found);
        else if (found !== undefined) this.#add(rows, target, found);
      } else {
        const page = this.#page ?? (yield* this.#nextPage(targets, limit - rows.length));
        let at = this.#taken;
        if (!rowPrefix) at = this.#addAll(rows, page, at, limit);
        for (; rowPrefix && at < page.keys.length && rows.length < limit; at++) {
          yield* this.#fetch(rows, rowPrefix + page.values[at]);
        }
        read = at - this.#taken;
        this.#page = at < page.keys.length ? page : undefined;
        this.#taken = this.#page ? at : 0;
        cutShort = page.rest !== undefined && !this.#page;
      }
      // A page that ends early may have been slow to read, or its rows may be large.
      const isHeavy = cutShort && rows.length < limit;
      const pause = isHeavy ? execution.pause() : execution.pauseAfter(read);
      if (pause) yield pause;
      if ((isHeavy || isBatchFull(full)) && rows.length > 0) break;
    }
    return rows;
  }

  /** A reader that keeps asking for a few rows is searching, so each page is longer than the last. */
  *#nextPage(targets: Target[], wanted: number): Task<Page> {
    const limit = Math.max(wanted, Math.min(readAheadFactor * this.#scanned, readAheadMax));
    const span = targets[this.#position] as Span;
    const page = yield* this.#execution.snapshot.scan(span, limit, this.#program.reverse);
    if (page.rest) targets[this.#position] = page.rest;
    else this.#position++;
    this.#scanned += page.keys.length;
    return page;
  }

  #fetch(rows: Row[], key: Key): Task<void> {
    return andThen(this.#execution.snapshot.get(key), (bytes) => {
      if (bytes === undefined) throw new Error('an index entry leads to no row');
      this.#add(rows, key, bytes);
    });
  }

  /** Returns the place of the first entry that is left. */
  #addAll(rows: Row[], { keys, values }: Page, from: number, limit: number): number {
    let at = from;
    while (at < keys.length && rows.length < limit) {
      const end = Math.min(keys.length, at + limit - rows.length, at + prefetchedRows);
      prefetchRows(values, at, end);
      if (this.#screens.length > 0) this.#addScreened(rows, keys, values, at, end);
      else for (let next = at; next < end; next++) this.#add(rows, keys[next], values[next]);
      at = end;
    }
    return at;
  }

  #addScreened(rows: Row[], keys: Key[], values: Bytes[], from: number, to: number): void {
    const { width, keyIndex } = this.#program;
    const execution = this.#execution;
    const { fill, test } = this.#screens[0];
    // Used again until one passes.
    let row = unfilledRow(width);
    for (let at = from; at < to; at++) {
      const bytes = values[at];
      if (keyIndex >= 0) row[keyIndex] = keys[at];
      fill(bytes, row);
      if (test.evaluate(row, execution) !== true || !this.#passesLater(bytes, row)) continue;
      this.#fill(bytes, row);
      rows[rows.length] = row;
      row = unfilledRow(width);
    }
  }

  #passesLater(bytes: Bytes, row: Row): boolean {
    const screens = this.#screens;
    for (let at = 1; at < screens.length; at++) {
      screens[at].fill(bytes, row);
      if (screens[at].test.evaluate(row, this.#execution) !== true) return false;
    }
    return true;
  }

  #add(rows: Row[], key: Key, bytes: Bytes): void {
    if (this.#screens.length > 0) this.#addScreened(rows, [key], [bytes], 0, 1);
    else rows[rows.length] = decodeRow(this.#program, key, bytes);
  }
}

function decodeRow({ fill, width, keyIndex }: ScanProgram, key: Key, bytes: Bytes): Row {
  const row = unfilledRow(width);
  if (keyIndex >= 0) row[keyIndex] = key;
  fill(bytes, row);
  return row;
}
