/** UPDATE and DELETE, and what they share with INSERT. */
import type {
  DeleteStmt,
  Node,
  RangeVar,
  ResTarget,
  ReturningClause,
  UpdateStmt,
} from '@pgsql/types';
import { LockMode } from '../../txn/lock-modes.ts';
import { Privilege } from '../access/privileges.ts';
import type { ColumnDescriptor, TableDescriptor } from '../catalog/descriptors.ts';
import { columnDefault } from '../catalog/domains.ts';
import { SqlError } from '../errors.ts';
import type { SqlType } from '../types/type.ts';
import { bindCondition } from './bind-expression.ts';
import { aliased, bindFrom, findTable, fromSource } from './bind-from.ts';
import { bindInsert } from './bind-insert.ts';
import { bindMerge } from './bind-merge.ts';
import { rowParts } from './bind-operator.ts';
import { bindValueFor, expandStar } from './bind-record.ts';
import { bindTargets, filtered } from './bind-select.ts';
import { bindRowSubquery } from './bind-subquery.ts';
import { bindWith } from './bind-with.ts';
import { assign } from './coerce.ts';
import { alwaysTrue, constant } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import type { Relation, Scan } from './relation.ts';
import { inClause, innerScope, tableSource, type Query, type Scope, type Source } from './scope.ts';
import type { StatementContext } from './statement-context.ts';
import { assignPart } from './subscripts.ts';
import { bodies, locationOf, qualifiedName, rejectUnknown } from './syntax.ts';
import { ViewTarget } from './view-target.ts';

export type WriteVerb = 'INSERT' | 'UPDATE' | 'DELETE' | 'MERGE';

export interface Write extends Query {
  readonly verb: WriteVerb;
  readonly returnsRows: boolean;
}

/** Undefined if the node is no statement that writes. */
export function bindWrite(node: Node, outer: Scope): Write | undefined {
  if ('InsertStmt' in node) return bindInsert(node.InsertStmt, outer);
  if ('MergeStmt' in node) return bindMerge(node.MergeStmt, outer);
  if ('UpdateStmt' in node) return bindModify('UPDATE', node.UpdateStmt, outer);
  return 'DeleteStmt' in node ? bindModify('DELETE', node.DeleteStmt, outer) : undefined;
}

export function bindTarget(
  verb: WriteVerb,
  range: RangeVar,
  scope: Scope,
): { scan: Scan; source: Source; view?: ViewTarget } {
  const { statement } = scope;
  const { catalog, searchPath } = statement.session;
  const found = catalog.findRelation(qualifiedName(range), searchPath);
  statement.writes ??= verb;
  if (found?.kind === 'view') {
    statement.useTable(found, LockMode.rowExclusive);
    const view = new ViewTarget(found, verb, statement);
    statement.useTable(view.scan.table, LockMode.rowExclusive);
    const source = aliased({ name: found.name, kind: 'other', columns: view.columns }, range.alias);
    return { scan: view.scan, source, view };
  }
  const table = findTable(range, scope);
  if (table.materialized)
    throw new SqlError('42809', `cannot change materialized view "${table.name}"`);
  statement.useTable(table, LockMode.rowExclusive);
  const scan = statement.newScan(table);
  const source = tableSource(
    scan,
    range.alias?.aliasname ?? table.name,
    statement.needs.addScan(scan),
  );
  // A row that is being inserted has no key yet.
  return { scan, source: verb === 'INSERT' ? { ...source, hidden: [] } : source };
}

export function withReturning(
  verb: WriteVerb,
  relation: Relation,
  clause: ReturningClause | undefined,
  scope: Scope,
): Write {
  if (clause) rejectUnknown(clause, ['exprs'], 'RETURNING');
  const columns = bindTargets(clause?.exprs, inClause(scope, 'RETURNING'));
  return { verb, relation, columns, returnsRows: clause !== undefined };
}

function bindModify(verb: 'UPDATE' | 'DELETE', node: UpdateStmt & DeleteStmt, outer: Scope): Write {
  const clauses = ['targetList', 'fromClause', 'usingClause', 'whereClause', 'returningClause'];
  rejectUnknown(node, ['relation', 'withClause', ...clauses], verb);
  const withScope = bindWith(node.withClause, outer);
  const { scan: target, source, view } = bindTarget(verb, node.relation ?? {}, withScope);
  const first = fromSource(target, source);
  const from = bindFrom(node.fromClause ?? node.usingClause, withScope, { first });
  const scope = innerScope(withScope, from, verb);
  const written = bindCondition(node.whereClause, inClause(scope, 'WHERE'), 'WHERE');
  const condition = view ? view.restrict(written) : written;
  const assignments = view?.rename(node.targetList) ?? node.targetList;
  const newRow = verb === 'UPDATE' ? bindAssignments(assignments, target, scope, view) : undefined;
  if (!newRow) outer.statement.needs.use(target, Privilege.delete);
  const modify = {
    kind: 'modify',
    verb,
    target,
    input: filtered(from.relation, condition),
    actions: [
      { matched: true, condition: alwaysTrue, effect: newRow ? 'update' : 'delete', newRow },
    ],
  } as const;
  return withReturning(
    verb,
    newRow && view ? view.checked(modify) : modify,
    node.returningClause,
    scope,
  );
}

export function columnPosition(table: TableDescriptor, target: ResTarget): number {
  const { name, location } = target;
  const position = table.columns.findIndex((column) => column.name === name && !column.dropped);
  if (position < 0) {
    const message = `column "${name}" of relation "${table.name}" does not exist`;
    throw new SqlError('42703', message, { location });
  }
  return position;
}

/** Undefined for a part of a column. */
export function wholeTypeOf(
  table: TableDescriptor,
  { name, indirection }: ResTarget,
): SqlType | undefined {
  return indirection ? undefined : table.columns.find((column) => column.name === name)?.type;
}

export function defaultValue({ session }: StatementContext, column: ColumnDescriptor): Expression {
  return columnDefault(session.catalog, column) ?? constant(column.type, null);
}

/** The whole new row that a SET list makes. */
export function bindAssignments(
  nodes: readonly Node[] | undefined,
  target: Scan,
  scope: Scope,
  view?: ViewTarget,
): Expression[] {
  const { table } = target;
  const row: Expression[] = [...target.columns];
  const assignments = bodies(nodes, 'ResTarget');
  const values = assignments.flatMap((assignment) => assignedValues(assignment, table, scope));
  for (const [index, assignment] of assignments.entries()) {
    const position = columnPosition(table, assignment);
    scope.statement.needs.use(target, Privilege.update, [position]);
    const column = table.columns[position];
    const earlier = assignments.slice(0, index).filter(({ name }) => name === column.name);
    if (earlier.some((other) => !other.indirection || !assignment.indirection)) {
      throw new SqlError('42601', `multiple assignments to same column "${column.name}"`);
    }
    // In an UPDATE, DEFAULT is the view's own default, and a view has none.
    const viewDefault = view && !assignment.indirection ? constant(column.type, null) : undefined;
    const { value = viewDefault, location } = values[index];
    if (!value && !assignment.indirection) {
      row[position] = defaultValue(scope.statement, column);
    } else if (column.identity === 'always' || column.generated) {
      const what = column.generated
        ? 'a generated column'
        : 'an identity column defined as GENERATED ALWAYS';
      throw new SqlError('428C9', `column "${column.name}" can only be updated to DEFAULT`, {
        detail: `Column "${column.name}" is ${what}.`,
      });
    } else {
      row[position] =
        value && !assignment.indirection
          ? assign(value, column, location)
          : assignPart(row[position], column, assignment, value, scope);
    }
  }
  return row;
}

/** The values of a row to be written, with `t.*` spread out. `undefined` stands for DEFAULT. */
export function bindRowItems(
  nodes: readonly Node[],
  scope: Scope,
  types: readonly (SqlType | undefined)[] = [],
): (Expression | undefined)[] {
  const values: (Expression | undefined)[] = [];
  for (const node of nodes) {
    const all = expandStar(node, scope);
    if (all) values.push(...all.map((column) => column.expression));
    else
      values.push(
        'SetToDefault' in node ? undefined : bindValueFor(node, types[values.length], scope),
      );
  }
  return values;
}

/** A value to assign, and where it was written. Without a value, it is DEFAULT. */
type Assigned = { value?: Expression; location?: number };

/** One for each target. The parser repeats the whole of `(a, b) = ...` for each of its columns. */
function assignedValues(target: ResTarget, table: TableDescriptor, scope: Scope): Assigned[] {
  const { val } = target;
  if (val && 'SetToDefault' in val) return [{}];
  if (!val || !('MultiAssignRef' in val)) {
    return [
      { value: bindValueFor(val, wholeTypeOf(table, target), scope), location: locationOf(val) },
    ];
  }
  const { source, colno, ncolumns } = val.MultiAssignRef;
  if (colno !== 1) return [];
  const location = locationOf(source);
  const parts = rowParts(source);
  const values = (parts ? bindRowItems(parts, scope) : bindRowSubquery(source, scope))?.map(
    (value, at) => ({ value, location: locationOf(parts?.[at]) }),
  );
  if (values && values.length === ncolumns) return values;
  throw values
    ? new SqlError('42601', 'number of columns does not match number of values', { location })
    : new SqlError(
        '0A000',
        'source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression',
        { location },
      );
}
