import type { Task } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';
import type { Row, SqlType, Value } from '../types/type.ts';

/** A relation that is computed from the server's state each time it is read. */
export interface SystemView {
  readonly schema: string;
  readonly name: string;
  readonly columns: readonly { readonly name: string; readonly type: SqlType }[];
  /** PUBLIC may not read it. */
  readonly secret?: boolean;
  rows(execution: Execution): Iterable<Row>;
  /** For the planner. */
  readonly typicalRows?: number;
  /** The positions that `rowsWith` searches, each with how many rows typically share a value. */
  readonly keys?: ReadonlyMap<number, number>;
  rowsWith?(execution: Execution, position: number, values: readonly Value[]): readonly Row[];
  /** Fills in the columns that have to be read from storage. */
  readonly complete?: (row: Row, execution: Execution) => Task<Row>;
}

/** A column that a record leaves out is NULL. */
export function defineView<Column extends string>(
  schema: string,
  name: string,
  types: Record<Column, SqlType>,
  records: (execution: Execution) => NoInfer<Partial<Record<Column, Value>>>[],
): SystemView {
  const names = Object.keys(types) as Column[];
  return {
    schema,
    name,
    columns: names.map((column) => ({ name: column, type: types[column] })),
    rows: (execution) =>
      records(execution).map((record) => names.map((column) => record[column] ?? null)),
  };
}
