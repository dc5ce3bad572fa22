import type { InferClause, InsertStmt, Node, OnConflictClause, ResTarget } from '@pgsql/types';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { Privilege } from '../access/privileges.ts';
import type { IndexDescriptor, TableDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import { withInputs } from '../storage/row-rules.ts';
import { boolType } from '../types/builtin.ts';
import { bindCondition, bindExpression } from './bind-expression.ts';
import { bindQuery, requireSameLength, valuesRows } from './bind-query.ts';
import { expanded } from './bind-select.ts';
import { bindWith } from './bind-with.ts';
import {
  bindAssignments,
  bindRowItems,
  bindTarget,
  columnPosition,
  defaultValue,
  wholeTypeOf,
  withReturning,
  type Write,
} from './bind-write.ts';
import { assign } from './coerce.ts';
import { conjuncts, constant, referencedColumns } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import { idsOf, overScan } from './relation-tools.ts';
import {
  singleRow,
  type OnConflict,
  type Projection,
  type Scan,
  type SetCall,
} from './relation.ts';
import {
  findColumn,
  inClause,
  innerScope,
  namesOf,
  noNames,
  tableSource,
  type Scope,
} from './scope.ts';
import { assignPart } from './subscripts.ts';
import { bodies, locationOf, rejectUnknown } from './syntax.ts';
import type { ViewTarget } from './view-target.ts';

export function bindInsert(node: InsertStmt, outer: Scope): Write {
  const clauses = ['cols', 'selectStmt', 'onConflictClause', 'returningClause', 'override'];
  rejectUnknown(node, ['relation', 'withClause', ...clauses], 'INSERT');
  const withScope = bindWith(node.withClause, outer);
  const {
    scan: target,
    source: names,
    view,
  } = bindTarget('INSERT', node.relation ?? {}, withScope);
  const wholeRow = rowMaker(
    target,
    innerScope(withScope, noNames, 'INSERT'),
    node.cols,
    node.override,
    view,
  );
  const source = bindSource(node, target.table, wholeRow, withScope, view !== undefined);
  const scope = innerScope(withScope, namesOf(names), 'INSERT');
  const onConflict =
    node.onConflictClause &&
    bindOnConflict(node.onConflictClause, target, scope, node.returningClause !== undefined, view);
  const insert = { kind: 'insert', target, source, onConflict } as const;
  const id = onConflict?.update?.updatedId;
  const wasUpdated: Expression =
    id === undefined ? constant(boolType, false) : { kind: 'column', type: boolType, id };
  const returningScope = view ? scope : { ...scope, wasUpdated };
  return withReturning(
    'INSERT',
    view?.checked(insert) ?? insert,
    node.returningClause,
    returningScope,
  );
}

type RowMaker = (
  values: readonly (Expression | undefined)[],
  nodes?: readonly Node[],
) => Expression[];

/** Makes a whole row of the table, with defaults and casts. `undefined` stands for DEFAULT. */
export function rowMaker(
  target: Scan,
  scope: Scope,
  columnList: readonly Node[] | undefined,
  override: InsertStmt['override'],
  view?: ViewTarget,
): RowMaker {
  const { table } = target;
  const { statement } = scope;
  const listed = bodies(view?.rename(columnList) ?? columnList, 'ResTarget');
  const named = listedPositions(table, listed);
  refuseRepeats(bodies(columnList, 'ResTarget'));
  return (values, nodes) => {
    const filled = listed.length === 0 ? view?.columns.slice(0, values.length) : undefined;
    const positions = view && filled ? filled.map(({ name }) => view.position(name)) : named;
    if (values.length > positions.length) {
      throw new SqlError('42601', 'INSERT has more expressions than target columns', {
        location: locationOf(nodes?.[positions.length]),
      });
    }
    if (values.length < listed.length) {
      throw new SqlError('42601', 'INSERT has more target columns than expressions', {
        location: listed[values.length].location,
      });
    }
    statement.needs.use(target, Privilege.insert, positions.slice(0, values.length));
    const row = table.columns.map((column) => defaultValue(statement, column));
    for (const [index, value] of values.entries()) {
      const column = table.columns[positions[index]];
      const isPart = listed[index]?.indirection !== undefined;
      if (isPart && !listed.slice(0, index).some(({ name }) => name === column.name))
        row[positions[index]] = constant(column.type, null);
      // A view may show one column under two names.
      if (
        view &&
        value &&
        !isPart &&
        positions.some((at, other) => at === positions[index] && other < index && values[other])
      ) {
        throw new SqlError('42601', `multiple assignments to same column "${column.name}"`);
      }
      if ((!value && !isPart) || (column.identity && override === 'OVERRIDING_USER_VALUE'))
        continue;
      if (column.generated) {
        throw new SqlError(
          '428C9',
          `cannot insert a non-DEFAULT value into column "${column.name}"`,
          { detail: `Column "${column.name}" is a generated column.` },
        );
      }
      if (column.identity === 'always' && override !== 'OVERRIDING_SYSTEM_VALUE') {
        throw new SqlError(
          '428C9',
          `cannot insert a non-DEFAULT value into column "${column.name}"`,
          {
            detail: `Column "${column.name}" is an identity column defined as GENERATED ALWAYS.`,
            hint: 'Use OVERRIDING SYSTEM VALUE to override.',
          },
        );
      }
      row[positions[index]] =
        value && !isPart
          ? assign(value, column, locationOf(nodes?.[index]))
          : assignPart(row[positions[index]], column, listed[index], value, scope);
    }
    return row;
  };
}

function bindSource(
  node: InsertStmt,
  table: TableDescriptor,
  wholeRow: RowMaker,
  outer: Scope,
  isView: boolean,
): Projection {
  const { statement } = outer;
  const lists = plainValues(node.selectStmt);
  if (!lists) {
    const query = bindQuery(node.selectStmt, outer);
    const values = query.columns.map((column) => column.expression);
    return statement.project(query.relation, wholeRow(values));
  }
  const setCalls: SetCall[] = [];
  const scope = {
    ...innerScope(outer, noNames, 'VALUES'),
    ...(lists.length === 1 && { setCalls }),
  };
  const types = node.cols
    ? bodies(node.cols, 'ResTarget').map((column) => wholeTypeOf(table, column))
    : table.columns.flatMap(({ type, dropped }) => (dropped ? [] : type));
  const given = lists.map((nodes) => bindRowItems(nodes, scope, isView ? [] : types));
  requireSameLength(given);
  const rows = given.map((values, at) => wholeRow(values, lists[at]));
  if (setCalls.length > 0) return statement.project(expanded(singleRow, setCalls), rows[0]);
  const columns = table.columns.map((column) => statement.newColumn(column));
  return { relation: { kind: 'values', tuples: rows, ids: idsOf(columns) }, columns };
}

function listedPositions(table: TableDescriptor, listed: readonly ResTarget[]): number[] {
  if (listed.length === 0) {
    return table.columns.flatMap((column, position) => (column.dropped ? [] : [position]));
  }
  return listed.map((target) => columnPosition(table, target));
}

function refuseRepeats(listed: readonly ResTarget[]): void {
  const inParts = new Map<string | undefined, boolean>();
  const repeated = listed.find(({ name, indirection }) => {
    const clashes = inParts.has(name) && !(indirection && inParts.get(name));
    inParts.set(name, indirection !== undefined);
    return clashes;
  });
  if (!repeated) return;
  throw new SqlError('42701', `column "${repeated.name}" specified more than once`, {
    location: repeated.location,
  });
}

/** The rows of a bare VALUES, whose items take their types straight from the table. */
function plainValues(node: Node | undefined): Node[][] | undefined {
  if (!node) return [[]];
  if (!('SelectStmt' in node)) return undefined;
  const { valuesLists, limitOption: _limitOption, op: _op, ...others } = node.SelectStmt;
  return valuesLists && Object.keys(others).length === 0 ? valuesRows(valuesLists) : undefined;
}

function bindOnConflict(
  clause: OnConflictClause,
  target: Scan,
  scope: Scope,
  returnsRows: boolean,
  view?: ViewTarget,
): OnConflict {
  const { table } = target;
  const unique = [table.primaryKey ?? [], table.indexes]
    .flat()
    .filter((index) => (index.unique || index.deferral) && !index.building);
  const exclusions = table.indexes.filter(({ constraint }) => constraint === 'exclusion');
  const named = exclusions.filter(({ name }) => name === clause.infer?.conname);
  if (named.length > 0 && clause.action !== 'ONCONFLICT_NOTHING') {
    throw new SqlError('42809', 'ON CONFLICT DO UPDATE not supported with exclusion constraints');
  }
  const arbiters = clause.infer
    ? inferArbiters(clause.infer, [...unique, ...named], target, scope)
    : [...unique, ...exclusions];
  if (arbiters.some(({ deferral }) => deferral)) {
    const message =
      'ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters';
    throw new SqlError('55000', message);
  }
  const { needs } = scope.statement;
  if (clause.infer) {
    const inferred = arbiters.flatMap((index) => index.keys.map((key) => key.expression));
    needs.use(target, Privilege.select, [...referencedColumns(...inferred)]);
  }
  if (clause.action === 'ONCONFLICT_NOTHING') return { arbiters };
  if (!clause.infer) {
    const message = 'ON CONFLICT DO UPDATE requires inference specification or constraint name';
    throw new SqlError('42601', message, {
      hint: 'For example, ON CONFLICT (column_name).',
      location: clause.location,
    });
  }
  const excluded = scope.statement.newScan(table);
  const proposed =
    view?.over(excluded, 'excluded') ?? tableSource(excluded, 'excluded', needs.of(target));
  const sources = [...scope.sources, { ...proposed, hidden: [] }];
  const columns = sources.flatMap((source) => source.columns);
  const both = { ...inClause(scope, 'UPDATE'), sources, columns };
  const newRow = bindAssignments(
    view?.rename(clause.targetList) ?? clause.targetList,
    target,
    both,
    view,
  );
  const condition = bindCondition(clause.whereClause, inClause(both, 'WHERE'), 'WHERE');
  const keys = unique.flatMap((index) => index.keys.map((key) => key.expression));
  const changesKey = withInputs(table, [...referencedColumns(...keys)]).some(
    (at) => newRow[at] !== target.columns[at],
  );
  const mode = changesKey ? RowLockMode.update : RowLockMode.noKeyUpdate;
  const updatedId = returnsRows ? scope.statement.newColumn({ type: boolType }).id : undefined;
  return {
    arbiters,
    update: { excludedIds: idsOf(excluded.columns), condition, newRow, mode, updatedId },
  };
}

function inferArbiters(
  infer: InferClause,
  unique: readonly IndexDescriptor[],
  target: Scan,
  scope: Scope,
): IndexDescriptor[] {
  if (infer.conname !== undefined) {
    const named = unique.filter((index) => index.constraint && index.name === infer.conname);
    if (named.length > 0) return named;
    const message = `constraint "${infer.conname}" for table "${target.table.name}" does not exist`;
    throw new SqlError('42704', message);
  }
  const wanted = bodies(infer.indexElems, 'IndexElem').map((element) => {
    rejectUnknown(element, ['name', 'expr', 'ordering', 'nulls_ordering'], 'ON CONFLICT');
    return element.name === undefined
      ? bindExpression(element.expr, scope)
      : findColumn(scope, [element.name], infer.location).expression;
  });
  const known = conjuncts(bindCondition(infer.whereClause, scope, 'WHERE'));
  const within = (some: readonly Expression[], all: readonly Expression[]): boolean =>
    some.every((one) => all.some((other) => scope.statement.same(one, other)));
  const matching = unique.filter(({ keys, predicate }) => {
    const indexed = keys.map((key) => overScan(key.expression, target));
    const required = predicate ? conjuncts(overScan(predicate, target)) : [];
    return within(indexed, wanted) && within(wanted, indexed) && within(required, known);
  });
  if (matching.length > 0) return matching;
  const message =
    'there is no unique or exclusion constraint matching the ON CONFLICT specification';
  throw new SqlError('42P10', message);
}
