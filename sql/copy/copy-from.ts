import type { Task } from '../../txn/task.ts';
import { ownCallsIn } from '../binder/expression-tools.ts';
import type { Expression } from '../binder/expression.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { columnDefault } from '../catalog/domains.ts';
import { SqlError } from '../errors.ts';
import { compileTableExpression } from '../executor/compile-expression.ts';
import { Execution } from '../executor/execution.ts';
import type { Session } from '../session/session.ts';
import type { InsertProgress } from '../storage/batch-writer.ts';
import { RowBacklog } from '../storage/row-backlog.ts';
import { breathe } from '../storage/scan.ts';
import { type TableWriter, tableWriter } from '../storage/table-writer.ts';
import type { Row } from '../types/type.ts';
import { BinarySource } from './binary-format.ts';
import { Input, type Mark, type RowSource } from './input.ts';
import type { CopyOptions } from './options.ts';
import { TextSource } from './text-source.ts';

export interface CopyTarget {
  readonly table: TableDescriptor;
  /** The column that each field goes to. */
  readonly positions: readonly number[];
  readonly condition: Expression | undefined;
}

type Compiled = ReturnType<typeof compileTableExpression>;

const batchRows = 1024;

/** Inserts the client's rows as they arrive, and gives their number. */
export function* copyFrom(
  session: Session,
  target: CopyTarget,
  options: CopyOptions,
): Task<number> {
  const { table, positions } = target;
  const input = new Input(session.client);
  const binary = options.format === 'binary';
  const source = binary
    ? new BinarySource(input, table, positions, session.format)
    : new TextSource(input, table, positions, options, session.format);
  const execution = new Execution(session, session.transaction, []);
  const loader = new Loader(execution, target, source);
  yield* session.client.startCopyIn(binary, positions.length);
  const count = yield* loader.run();
  yield* execution.finish();
  return count;
}

class Loader {
  readonly #execution: Execution;
  readonly #table: TableDescriptor;
  readonly #source: RowSource;
  readonly #writer: TableWriter;
  readonly #defaults: readonly { readonly position: number; readonly value: Compiled }[];
  readonly #condition: Compiled | undefined;
  readonly #blankRow: Row;
  readonly #progress: InsertProgress;
  /** A function of the user's may read the table, and must find just the rows before its own. */
  readonly #isWatched: boolean;

  constructor(
    execution: Execution,
    { table, positions, condition }: CopyTarget,
    source: RowSource,
  ) {
    this.#execution = execution;
    this.#table = table;
    this.#source = source;
    this.#writer = tableWriter(execution.session.catalog, table);
    this.#defaults = table.columns.flatMap((column, position) => {
      const value =
        !positions.includes(position) && columnDefault(execution.session.catalog, column);
      return value ? { position, value: compileTableExpression(value) } : [];
    });
    this.#condition = condition && compileTableExpression(condition);
    this.#blankRow = table.columns.map(() => null);
    this.#progress = { row: 0, backlog: new RowBacklog(execution) };
    this.#isWatched = ownCallsIn([
      condition,
      ...this.#defaults.map(({ position }) =>
        columnDefault(execution.session.catalog, table.columns[position]),
      ),
      ...table.checks.map((check) => check.condition),
    ]).some(({ routine }) => routine.volatility !== 'immutable');
  }

  *run(): Task<number> {
    let count = 0;
    for (let more = false; ;) {
      const rows: Row[] = [];
      const marks: Mark[] = [];
      try {
        if (!more && !(yield* this.#source.fill())) break;
        more = yield* this.#read(rows, marks);
      } catch (error) {
        throw this.#located(error, this.#source.describeFailure());
      }
      yield* this.#write(rows, marks);
      count += rows.length;
      yield* breathe(this.#execution);
    }
    yield* this.#storeBacklog();
    return count;
  }

  /** Reads one batch, and tells whether the source may have more without waiting. */
  *#read(rows: Row[], marks: Mark[]): Task<boolean> {
    const execution = this.#execution;
    const condition = this.#condition;
    for (let seen = 0; seen < (this.#isWatched ? 1 : batchRows); seen++) {
      const row = this.#blankRow.slice();
      if (!this.#source.next(row)) return false;
      for (const { position, value } of this.#defaults) {
        row[position] = value.suspends
          ? yield* value.evaluate(row, execution)
          : value.evaluate(row, execution);
      }
      const wanted = condition?.suspends
        ? yield* condition.evaluate(row, execution)
        : condition?.evaluate(row, execution);
      if (condition && wanted !== true) continue;
      rows.push(row);
      marks.push(this.#source.mark());
    }
    return true;
  }

  *#write(rows: Row[], marks: Mark[]): Task<void> {
    const progress = this.#progress;
    progress.lines = marks.map(({ line }) => line);
    try {
      yield* this.#writer.batches.insert(this.#execution, rows, !this.#isWatched, progress);
    } catch (error) {
      // PostgreSQL has dropped the line's text by the time it meets a duplicate.
      const withText = !(error instanceof SqlError && error.code === '23505');
      const mark = marks.at(progress.row);
      throw this.#located(error, mark && this.#source.describe(mark, withText));
    }
  }

  *#storeBacklog(): Task<void> {
    const progress = this.#progress;
    try {
      yield* this.#writer.batches.storeBacklog(this.#execution, progress);
    } catch (error) {
      const line = progress.lines?.[progress.row];
      throw this.#located(error, line === undefined ? undefined : `line ${line}`);
    }
  }

  #located(error: unknown, place: string | undefined): unknown {
    if (error instanceof SqlError && place)
      error.fields.where = `COPY ${this.#table.name}, ${place}`;
    return error;
  }
}
