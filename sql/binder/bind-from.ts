import type { Alias, Node, RangeVar } from '@pgsql/types';
import { LockMode } from '../../txn/lock-modes.ts';
import { firstRoleId } from '../access/builtin-roles.ts';
import { Privilege } from '../access/privileges.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { sequenceColumns } from '../catalog/functions.ts';
import { SqlError, unsupported } from '../errors.ts';
import { findSystemView } from '../system-views/index.ts';
import { findSystemRelation, type SystemRelation } from '../system-views/registry.ts';
import { oidType } from '../types/builtin.ts';
import { bindQuery } from './bind-query.ts';
import { settled } from './coerce.ts';
import { alwaysTrue } from './expression-tools.ts';
import { bindFunctions } from './from-function.ts';
import { bindJoin } from './from-join.ts';
import { idsOf } from './relation-tools.ts';
import { singleRow, type Relation } from './relation.ts';
import { markSubquery, markTable, type Locking, type RowMark } from './row-locking.ts';
import {
  innerScope,
  namesOf,
  noNames,
  tableSource,
  type NamedColumn,
  type Names,
  type Query,
  type Scope,
  type Source,
} from './scope.ts';
import { names, qualifiedName, unsupportedNode } from './syntax.ts';
import {
  behindBarrier,
  expandView,
  type Frozen,
  type FrozenRelation,
  frozenTableSource,
} from './views.ts';

export interface From extends Names {
  readonly relation: Relation;
  readonly marks: readonly RowMark[];
}

/** An item of FROM, and what it could read. */
export interface BoundItem {
  readonly item: From;
  readonly lateral: Names;
}

export interface FromContext {
  readonly outer: Scope;
  /** What stands to the left, which functions and LATERAL subqueries may read. */
  readonly lateral: Names;
  /** The clauses, such as FOR UPDATE, that apply to the item of this name. */
  readonly locking: (name: string) => readonly Locking[];
  /** Is filled for whoever prints the clause. */
  readonly bound?: Map<Node, BoundItem>;
}

export function bindFrom(
  nodes: readonly Node[] | undefined,
  outer: Scope,
  { first, locking = () => [], bound }: { first?: From } & Partial<FromContext> = {},
): From {
  let from = first;
  let lateral = noNames;
  for (const node of nodes ?? []) {
    const context = { outer, lateral, locking, bound };
    const item = bindItem(node, context);
    lateral = beside(lateral, item);
    from = from ? crossJoin(from, item) : item;
  }
  return from ?? { ...noNames, relation: singleRow, marks: [] };
}

function crossJoin(left: From, right: From): From {
  const sides = { left: left.relation, right: right.relation };
  return {
    ...beside(left, right),
    relation: { kind: 'join', type: 'inner', ...sides, condition: alwaysTrue },
    marks: [...left.marks, ...right.marks],
  };
}

export function beside(left: Names, right: Names): Names {
  for (const { name, scan } of right.sources) {
    const twin = left.sources.find((source) => source.name === name);
    const apart = scan && twin?.scan && twin.scan.table !== scan.table && scan.table.name === name;
    if (twin && !(apart && twin.scan?.table.name === name)) {
      throw new SqlError('42712', `table name "${name}" specified more than once`);
    }
  }
  return {
    sources: [...left.sources, ...right.sources],
    columns: [...left.columns, ...right.columns],
  };
}

export function bindItem(node: Node, context: FromContext): From {
  const item = bindUnrecorded(node, context);
  for (const { name } of item.sources) context.outer.statement.sourceNames.add(name);
  context.bound?.set(node, { item, lateral: context.lateral });
  return item;
}

function bindUnrecorded(node: Node, context: FromContext): From {
  if ('RangeVar' in node) return bindNamed(node.RangeVar, context);
  if ('JoinExpr' in node) return bindJoin(node.JoinExpr, context);
  if ('RangeFunction' in node) return bindFunctions(node.RangeFunction, context);
  if (!('RangeSubselect' in node)) throw unsupportedNode(node);
  const { subquery, alias, lateral } = node.RangeSubselect;
  if (!alias) {
    throw new SqlError('42601', 'subquery in FROM must have an alias', {
      hint: 'For example, FROM (SELECT ...) [AS] foo.',
    });
  }
  const scope = lateral ? innerScope(context.outer, context.lateral, 'FROM') : context.outer;
  const name = alias.aliasname ?? '';
  const bind = (select: Node | undefined): Query => bindQuery(select, scope);
  const { query, marks } = markSubquery(
    name,
    subquery,
    context.locking(name),
    bind,
    scope.statement,
  );
  return { ...fromQuery(query, '', alias, 'subquery', scope), marks };
}

export function findTable(range: RangeVar, { statement }: Scope): TableDescriptor {
  const { catalog, searchPath } = statement.session;
  const name = qualifiedName(range);
  const relation = catalog.findRelation(name, searchPath);
  if (relation?.kind === 'table') return relation;
  const shown = name.schema ? `${name.schema}.${name.name}` : name.name;
  if (relation?.kind === 'sequence')
    throw new SqlError('42809', `cannot change sequence "${name.name}"`);
  if (relation || findSystemView(name))
    throw unsupported(`changing view "${shown}"`, name.location);
  if (/^(information_schema\.|pg_(?!temp))/.test(shown)) {
    throw unsupported(`system catalog "${shown}"`, name.location);
  }
  throw new SqlError('42P01', `relation "${shown}" does not exist`, { location: name.location });
}

function bindNamed(range: Frozen<RangeVar, FrozenRelation>, { outer, locking }: FromContext): From {
  const { statement } = outer;
  const name = qualifiedName(range);
  for (let level: Scope | undefined = outer; level && !name.schema; level = level.parent) {
    const read = level.commonTables?.get(name.name);
    if (read) return fromQuery(read(name.location), name.name, range.alias, 'other', outer);
  }
  const system = findSystemRelation(name);
  if (system) return fromSystemRelation(system, range, outer);

  const { catalog, searchPath } = statement.session;
  const { frozen, alias } = range;
  const found = frozen ? catalog.relation(frozen.id) : catalog.findRelation(name, searchPath);
  const relation = found ?? findTable(range, outer);
  const shownName = alias?.aliasname ?? name.name;
  const clauses = locking(shownName);
  statement.useTable(relation, clauses.length > 0 ? LockMode.rowShare : LockMode.accessShare);
  statement.recorder?.relation(range, relation, catalog.schema(relation.schemaId).name);
  if (relation.kind === 'sequence') {
    statement.needs.add(relation).add(Privilege.select);
    const row = { relation: singleRow, columns: sequenceColumns(relation) };
    return fromQuery(row, name.name, alias, 'other', outer);
  }
  if (relation.kind === 'view') {
    const need = statement.needs.add(relation).add(Privilege.select);
    if (clauses.length > 0) need.add(Privilege.update);
    const bind = (select: Node | undefined): Query => {
      const query = expandView(relation, statement, need, frozen, select);
      return relation.securityBarrier ? behindBarrier(query) : query;
    };
    const inherited = clauses.map((clause) => ({ ...clause, throughView: true }));
    const { query, marks } = markSubquery(shownName, relation.query, inherited, bind, statement);
    return { ...fromQuery(query, name.name, alias, 'subquery', outer), marks };
  }
  const scan = statement.newScan(relation);
  statement.recorder?.scan(scan);
  const need = statement.needs.addScan(scan).add(Privilege.select);
  const source = frozen
    ? frozenTableSource(scan, name.name, need, frozen)
    : tableSource(scan, name.name, need);
  const marks = markTable(shownName, scan, clauses, statement);
  return { ...fromSource(scan, aliased(source, alias)), marks };
}

function fromSystemRelation(
  { id, kind, view }: SystemRelation,
  { relname: name = '', alias }: RangeVar,
  { statement }: Scope,
): From {
  if (view.secret) {
    statement.needs.add({ kind, name: view.name, ownerId: firstRoleId }).add(Privilege.select);
  }
  const all = [...view.columns, { name: 'tableoid', type: oidType }].map((column) => ({
    name: column.name,
    expression: statement.newColumn(column),
  }));
  const ids = idsOf(all.map(({ expression }) => expression));
  const source: Source = {
    name,
    kind: 'other',
    columns: all.slice(0, -1),
    hidden: kind === 'table' ? all.slice(-1) : undefined,
    presence: all.at(-1)?.expression,
  };
  return fromSource({ kind: 'systemScan', view, relationId: id, ids }, aliased(source, alias));
}

export function fromSource(relation: Relation, source: Source): From {
  return { ...namesOf(source), relation, marks: [] };
}

export function fromQuery(
  query: Query,
  name: string,
  alias: Alias | undefined,
  kind: Source['kind'],
  { statement }: Scope,
): From {
  const expressions = query.columns.map((column) => settled(column.expression));
  const { relation, columns: references } = statement.project(query.relation, [
    ...expressions,
    alwaysTrue,
  ]);
  const presence = references.at(-1);
  const columns = query.columns.map((column, at) => ({ ...column, expression: references[at] }));
  return fromSource(
    relation,
    aliased({ name, kind, columns, presence, scalar: query.scalar, whole: query.whole }, alias),
  );
}

export function aliased(source: Source, alias: Alias | undefined): Source {
  const name = alias?.aliasname ?? source.name;
  const columns = renamed(source.columns, alias?.colnames, `table "${name}"`);
  return { ...source, name, columns: columns.map((column) => ({ ...column, source: name })) };
}

export function renamed(
  columns: readonly NamedColumn[],
  nameNodes: readonly Node[] | undefined,
  owner: string,
): NamedColumn[] {
  const given = names(nameNodes);
  if (given.length > columns.length) {
    const message = `${owner} has ${columns.length} columns available but ${given.length} columns specified`;
    throw new SqlError('42P10', message);
  }
  return columns.map((column, index) => ({ ...column, name: given[index] ?? column.name }));
}
