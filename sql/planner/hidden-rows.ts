/** Rows of a transaction's snapshot whose keys it has used again; see `Transaction.hiddenValues`. */
import type { HiddenValue } from '../../txn/api.ts';
import { constant } from '../binder/expression-tools.ts';
import { scanIds } from '../binder/relation-tools.ts';
import type { Scan } from '../binder/relation.ts';
import { wholeRowDecoder } from '../storage/row-codec.ts';
import { textType } from '../types/builtin.ts';
import type { Plan, Request } from './plan.ts';
import type { Planner } from './planner.ts';

/** The hidden rows, and then those that `stored` reads. */
export function withHiddenRows(
  planner: Planner,
  scan: Scan,
  request: Request,
  hidden: readonly HiddenValue[],
  stored: Plan,
): Plan {
  if (hidden.length === 0) return stored;
  const decode = wholeRowDecoder(scan.table);
  const tuples = hidden.map(({ standIn, value }) => {
    const row = decode(value);
    const columns = scan.columns.map(({ type }, at) => constant(type, row[at]));
    return [...columns, constant(textType, standIn)];
  });
  const ids = scanIds(scan);
  const rows = { kind: 'values', tuples, ids, layout: ids, rows: tuples.length, cost: 0 } as const;
  const needed = ids.filter((id) => request.needed.has(id));
  return planner.appended([planner.filter(rows, request.filters), stored], needed);
}
