import type { Key } from '../../../engine/bytes.ts';
import { nothingToDo } from '../../../txn/eager.ts';
import type { Task } from '../../../txn/task.ts';
import type { Execution } from '../../executor/execution.ts';
import type { Row, SqlType } from '../../types/type.ts';
import { scratchPrefix } from '../keys.ts';
import { decodeRows, encodeRow, type RowShape } from '../row-codec.ts';
import { breathe } from '../scan.ts';

const pageRows = 2048;

type Visit = (rows: Row[]) => Task<void>;

/**
 * A list of rows that may outgrow memory. Full pages become writes of the transaction, which moves
 * them to disk when it must, and forgets them with a savepoint or a crash.
 */
export class Spool {
  readonly #types: () => readonly SqlType[];
  /** Known from the first full page on. */
  #shape: RowShape | undefined;
  readonly #pages: Key[] = [];
  #tail: Row[] = [];
  #bytes = 0;

  constructor(types: () => readonly SqlType[]) {
    this.#types = types;
  }

  /** The encoded size of the full pages. */
  get bytes(): number {
    return this.#bytes;
  }

  add(execution: Execution, row: Row): Task<void> {
    return this.#tail.push(row) < pageRows ? nothingToDo : this.#writePage(execution);
  }

  *#writePage(execution: Execution): Task<void> {
    const shape = (this.#shape ??= { columns: this.#types().map((type) => ({ type })) });
    const { transaction } = execution;
    const key = scratchPrefix + execution.session.server.coordinator.uniqueKey();
    const page = this.#tail.map((each) => encodeRow(shape, each)).join('');
    transaction.put(key, page);
    this.#bytes += page.length;
    this.#pages.push(key);
    this.#tail = [];
    if (transaction.overBudget) yield* transaction.relieve();
  }

  /**
   * Visits the rows in order, in batches of at least `batchBytes`, and deletes their pages. It can
   * run again once a rollback to a savepoint has undone that, as after SET CONSTRAINTS.
   */
  consume(execution: Execution, visit: Visit, batchBytes = 0): Task<void> {
    if (this.#shape) return this.#consumePages(execution, this.#shape, visit, batchBytes);
    return this.#tail.length > 0 ? visit(this.#tail) : nothingToDo;
  }

  *#consumePages(
    execution: Execution,
    shape: RowShape,
    visit: Visit,
    batchBytes: number,
  ): Task<void> {
    const { transaction } = execution;
    let rows: Row[] = [];
    let bytes = 0;
    for (const key of this.#pages) {
      const page = yield* transaction.latest.get(key);
      if (page === undefined) throw new Error('a page of foreign key events is missing');
      transaction.delete(key);
      rows.push(...decodeRows(shape, page));
      bytes += page.length;
      if (bytes >= batchBytes) {
        yield* visit(rows);
        rows = [];
        bytes = 0;
      }
      yield* breathe(execution);
    }
    rows = rows.length === 0 ? this.#tail : rows.concat(this.#tail);
    if (rows.length > 0) yield* visit(rows);
  }

  discard(execution: Execution): void {
    for (const key of this.#pages) execution.transaction.delete(key);
  }
}
