import type { Task } from '../../txn/task.ts';
import { referencedColumns } from '../binder/expression-tools.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { requireInDomain } from '../catalog/domains.ts';
import { compileTableExpression } from '../executor/compile-expression.ts';
import type { Execution } from '../executor/execution.ts';
import type { Row } from '../types/type.ts';
import { compileImmediate, type Evaluate } from './index-keys.ts';
import type { RowErrors } from './violations.ts';

interface Check {
  readonly name: string;
  readonly condition: ReturnType<typeof compileTableExpression>;
}

/** The positions, and those that the generated columns among them are computed from. */
export function withInputs(table: TableDescriptor, positions: readonly number[]): number[] {
  const generators = positions.flatMap((position) => table.columns[position].generated ?? []);
  return [...positions, ...referencedColumns(...generators)];
}

/** What one row decides alone: its generated columns, domains, NOT NULL and CHECK. */
export class RowRules {
  /** The positions that the rules read. */
  readonly columns: readonly number[];
  /** When false, `checkConditions` and the task that it costs can be skipped. */
  readonly hasConditions: boolean;
  readonly #table: TableDescriptor;
  readonly #errors: RowErrors;
  readonly #required: readonly number[];
  readonly #inDomains: readonly number[];
  readonly #generated: readonly { position: number; value: Evaluate }[];
  readonly #checks: readonly Check[];

  constructor(table: TableDescriptor, errors: RowErrors) {
    this.#table = table;
    this.#errors = errors;
    this.#required = table.columns.flatMap((column, position) =>
      column.notNull && !column.dropped ? position : [],
    );
    this.#inDomains = table.columns.flatMap(({ domainId }, position) =>
      domainId === undefined ? [] : position,
    );
    this.#generated = table.columns.flatMap(({ generated }, position) =>
      generated ? { position, value: compileImmediate(generated) } : [],
    );
    // PostgreSQL tries checks in the order of their names.
    this.#checks = table.checks
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, condition }) => ({ name, condition: compileTableExpression(condition) }));
    const checked = table.checks.flatMap(({ condition }) => [...referencedColumns(condition)]);
    this.columns = [...this.#required, ...this.#inDomains, ...checked];
    this.hasConditions = table.checks.length > 0;
  }

  /** Fills in the generated columns. Their expressions are immutable, and so never wait. */
  complete(execution: Execution, row: Row): void {
    for (const { position, value } of this.#generated) row[position] = value(row, execution);
  }

  /** Also holds each value to its column's domain. */
  checkNotNull(execution: Execution, row: Row): void {
    const table = this.#table;
    for (const position of this.#inDomains) {
      requireInDomain(execution, table.columns[position].domainId as number, row[position]);
    }
    for (const position of this.#required) {
      if (row[position] !== null) continue;
      throw this.#errors.notNull(execution, table, table.columns[position].name, row);
    }
  }

  *checkConditions(execution: Execution, row: Row): Task<void> {
    for (const { name, condition } of this.#checks) {
      const verdict = condition.suspends
        ? yield* condition.evaluate(row, execution)
        : condition.evaluate(row, execution);
      if (verdict === false) throw this.#errors.check(execution, this.#table, name, row);
    }
  }
}
