import type { Key } from '../../../engine/bytes.ts';
import type { Task } from '../../../txn/task.ts';
import type { Execution } from '../../executor/execution.ts';
import type { Row, SqlType } from '../../types/type.ts';
import { scratchPrefix } from '../keys.ts';
import { decodeRows, encodeRow, type RowShape } from '../row-codec.ts';
import { breathe } from '../scan.ts';

const pageRows = 2048;

/**
 * A list of rows that may outgrow memory. Full pages become writes of the transaction, which moves
 * them to disk when it must, and forgets them with a savepoint or a crash.
 */
export class Spool {
  readonly #shape: RowShape;
  readonly #pages: Key[] = [];
  #tail: Row[] = [];

  constructor(types: readonly SqlType[]) {
    this.#shape = { columns: types.map((type) => ({ type })) };
  }

  get pageCount(): number {
    return this.#pages.length + Math.min(this.#tail.length, 1);
  }

  *add(execution: Execution, row: Row): Task<void> {
    if (this.#tail.push(row) < pageRows) return;
    const { transaction } = execution;
    const key = scratchPrefix + execution.session.server.coordinator.uniqueKey();
    transaction.put(key, this.#tail.map((each) => encodeRow(this.#shape, each)).join(''));
    this.#pages.push(key);
    this.#tail = [];
    if (transaction.overBudget) yield* transaction.relieve();
  }

  /**
   * Visits the pages in order and deletes them. It can run again once a rollback to a savepoint has
   * undone that, as after SET CONSTRAINTS.
   */
  *consume(execution: Execution, visit: (rows: Row[]) => Task<void>): Task<void> {
    const { transaction } = execution;
    for (const key of this.#pages) {
      const page = yield* transaction.latest.get(key);
      if (page === undefined) continue;
      transaction.delete(key);
      yield* visit(decodeRows(this.#shape, page));
      yield* breathe(execution);
    }
    if (this.#tail.length > 0) yield* visit(this.#tail);
  }

  discard(execution: Execution): void {
    for (const key of this.#pages) execution.transaction.delete(key);
  }
}
