/** Shaping what is asked of a relation's plan. */
import { referencedColumns } from '../binder/expression-tools.ts';
import type { ColumnId, Expression } from '../binder/expression.ts';
import type { Request } from './plan.ts';

export function partition<T>(all: readonly T[], test: (one: T) => unknown): [T[], T[]] {
  return [all.filter(test), all.filter((one) => !test(one))];
}

/** The same request, also for the columns that `expressions` read. */
export function widened(
  request: Request,
  expressions: readonly Expression[],
  ids: readonly ColumnId[] = [],
): Request {
  return {
    ...request,
    needed: new Set([...request.needed, ...referencedColumns(...expressions), ...ids]),
  };
}
