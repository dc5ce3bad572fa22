/** Reading a table through an inverted index. */
import { isVolatile, referencedColumns, withoutRelabeling } from '../binder/expression-tools.ts';
import type { Expression } from '../binder/expression.ts';
import { overScan, scanIds } from '../binder/relation-tools.ts';
import type { Scan } from '../binder/relation.ts';
import { type IndexDescriptor, isInverted, type TableDescriptor } from '../catalog/descriptors.ts';
import { classOfKey } from '../storage/inverted/entries.ts';
import { isUsable } from './access-path.ts';
import { readsAny } from './comparisons.ts';
import type { Plan, Request, TermSearch } from './plan.ts';
import type { Planner } from './planner.ts';

/** Nothing is known of how common a term is. */
const searchSelectivity = 0.01;
const searchCost = 12;
const rowCost = 5;

const mirrored: Readonly<Record<string, string>> = {
  '<@': '@>',
  '@>': '<@',
  '@@': '@@',
  '~=': '~=',
  '&&': '&&',
  '=': '=',
};

/** Gives `usual` unless an inverted index costs less. */
export function orInverted(
  planner: Planner,
  scan: Scan,
  table: TableDescriptor,
  { filters, needed }: Request,
  usual: Plan,
): Plan {
  let best = usual;
  for (const index of table.indexes) {
    if (!isInverted(index) || !isUsable(planner, scan, index, filters)) continue;
    const searches = filters.flatMap((filter) => searchesFor(planner, scan, index, filter));
    const rows = Math.max(
      planner.estimates.tableRows(scan) * searchSelectivity ** searches.length,
      1,
    );
    const cost = searches.length * searchCost + rows * rowCost;
    if (searches.length === 0 || cost >= best.cost) continue;
    const wanted = new Set([...needed, ...referencedColumns(...filters)]);
    const positions = [...scan.columns.keys()].filter((at) => wanted.has(scan.columns[at].id));
    const withKey = wanted.has(scan.keyId);
    const layout = positions.map((at) => scan.columns[at].id).concat(withKey ? scan.keyId : []);
    const source = { table, index, searches, positions, withKey, layout, rows, cost };
    best = { ...planner.filter({ kind: 'invertedScan', ...source }, filters), rows };
  }
  return best;
}

function searchesFor(
  planner: Planner,
  scan: Scan,
  index: IndexDescriptor,
  condition: Expression,
): TermSearch[] {
  if (condition.kind !== 'call' || condition.syntax !== 'operator') return [];
  if (condition.args.length !== 2 || isVolatile(condition)) return [];
  const { name } = condition.callee.routine;
  const [left, right] = condition.args;
  const own = new Set(scanIds(scan));
  const [subject, operator, value] = readsAny(right, own)
    ? [right, mirrored[name], left]
    : [left, name, right];
  if (readsAny(value, own)) return [];
  const keyNumber = index.keys.findIndex(
    ({ expression }, at) =>
      classOfKey(index, at).searches[operator] &&
      planner.same(withoutRelabeling(overScan(expression, scan)), withoutRelabeling(subject)),
  );
  return keyNumber < 0 ? [] : [{ keyNumber, operator, value, condition }];
}
