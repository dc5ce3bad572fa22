import { SqlError } from '../errors.ts';
import { hasSubquery, isVolatile, sizeOf } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import type { Scope } from './scope.ts';

const repeatedSizeMax = 200;

/**
 * Lets `build` use a value many times, as CASE and BETWEEN do. Copies of a volatile value would
 * differ, and copies of copies grow exponentially, so such a value is computed once, in a subquery.
 * That has no text, so a definition that is being printed gets copies, unless it `printsAsWritten`.
 */
export function withRepeatedValue(
  value: Expression,
  { statement, refuseSubqueries }: Scope,
  build: (value: Expression) => Expression,
  printsAsWritten = false,
): Expression {
  const size = sizeOf(value);
  const mustCopy = refuseSubqueries || (statement.isPrinted && !printsAsWritten);
  if (mustCopy && size > repeatedSizeMax ** 2) {
    throw new SqlError('54001', 'expression is too complex');
  }
  const isCheap = size <= repeatedSizeMax && !isVolatile(value) && !hasSubquery(value);
  if (mustCopy || isCheap) return build(value);
  const column = statement.newColumn(value);
  const source = { kind: 'values', tuples: [[value]], ids: [column.id] } as const;
  const { relation, columns } = statement.project(source, [build(column)]);
  const { type, modifier } = columns[0];
  const subquery = { type, modifier, relation, columns, args: [], operators: [] };
  return { kind: 'subquery', mode: 'scalar', everyRow: isVolatile(value), ...subquery };
}
