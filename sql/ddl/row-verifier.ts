import type { Task } from '../../txn/task.ts';
import type { Expression } from '../binder/expression.ts';
import { referencedColumns } from '../binder/expression-tools.ts';
import type { CheckDescriptor, TableDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import { compileTableExpression } from '../executor/compile-expression.ts';
import type { Execution } from '../executor/execution.ts';
import { scanRows } from '../storage/rebuild.ts';
import { containsNulls } from '../storage/violations.ts';
import type { Row, Value } from '../types/type.ts';

type Evaluator = (row: Row) => Task<Value>;

export function evaluator(execution: Execution, expression: Expression): Evaluator {
  const compiled = compileTableExpression(expression);
  return function* (row) {
    if (compiled.suspends) return yield* compiled.evaluate(row, execution);
    return compiled.evaluate(row, execution);
  };
}

/** Holds a table's existing rows to the NOT NULL and CHECK constraints that are new to them. */
export class RowVerifier {
  readonly #execution: Execution;
  readonly #table: TableDescriptor;
  readonly #notNull: readonly number[];
  readonly #checks: readonly (CheckDescriptor & { readonly holds: Evaluator })[];

  constructor(
    execution: Execution,
    table: TableDescriptor,
    notNull: readonly number[],
    checks: readonly CheckDescriptor[],
  ) {
    this.#execution = execution;
    this.#table = table;
    this.#notNull = notNull;
    this.#checks = checks.map((check) => ({
      ...check,
      holds: evaluator(execution, check.condition),
    }));
  }

  *verify(row: Row): Task<void> {
    const table = this.#table;
    for (const position of this.#notNull) {
      if (row[position] === null) throw containsNulls(this.#execution, table, position);
    }
    for (const { name, holds } of this.#checks) {
      if ((yield* holds(row)) !== false) continue;
      const schema = this.#execution.session.catalog.schema(table.schemaId).name;
      throw new SqlError(
        '23514',
        `check constraint "${name}" of relation "${table.name}" is violated by some row`,
        { schema, table: table.name, constraint: name },
      );
    }
  }

  *verifyStoredRows(): Task<void> {
    if (this.#notNull.length + this.#checks.length === 0) return;
    const used = referencedColumns(...this.#checks.map((check) => check.condition));
    const wanted = new Set([...this.#notNull, ...used]);
    yield* scanRows(this.#execution, this.#table, (_, rows) => this.#verifyAll(rows), wanted);
  }

  *#verifyAll(rows: readonly Row[]): Task<void> {
    for (const row of rows) yield* this.verify(row);
  }
}
