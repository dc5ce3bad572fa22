/**
 * A view keeps its query as the parser's tree and is bound anew wherever it is used. So that it goes
 * on meaning what it meant, whatever is renamed or added later and whatever the session's settings,
 * each node that depends on those is frozen when the view is made: it carries its answer.
 */
import type { A_Const, FuncCall, Node, RangeVar, TypeName } from '@pgsql/types';
import type { Need } from '../access/needs.ts';
import { mentionedIn, namesObjects } from '../catalog/dependencies.ts';
import type { RelationDescriptor, ViewDescriptor, ViewUse } from '../catalog/descriptors.ts';
import { ownTypeIdOf, ownTypeIdOfOid } from '../catalog/own-types.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { int8Type } from '../types/builtin.ts';
import { noModifier, type SqlType } from '../types/type.ts';
import { bindQuery } from './bind-query.ts';
import { settled } from './coerce.ts';
import { constant, referencedColumns } from './expression-tools.ts';
import type { Constant, Expression } from './expression.ts';
import type { Relation, Scan } from './relation.ts';
import { rootScope, tableSource, type NamedColumn, type Query, type Source } from './scope.ts';
import { StatementContext } from './statement-context.ts';
import type { NamedType } from './type-name.ts';

/** A relation as it was: its columns' names by position, null for those already dropped. */
export interface FrozenRelation {
  readonly id: number;
  readonly schema: string;
  readonly columns: readonly (string | null)[];
}

export type Frozen<Syntax, Answer> = Syntax & { frozen?: Answer };

/** A type of the user's, or an array of one. */
export type FrozenTypeName = Frozen<TypeName, SqlType | Required<NamedType>>;

export function frozenTypeId(type: SqlType | Required<NamedType>): number {
  return 'oid' in type ? (ownTypeIdOf(type) ?? type.oid) : ownTypeIdOfOid(type.domainId);
}

/** Freezes the nodes of a new view's query as they are bound, and notes what it depends on. */
export class ViewRecorder {
  readonly #ids = new Set<number>();
  readonly #scans: Scan[] = [];
  readonly #read: Expression[] = [];

  relation(
    node: Frozen<RangeVar, FrozenRelation>,
    relation: RelationDescriptor,
    schema: string,
  ): void {
    const all = relation.kind === 'sequence' ? [] : relation.columns;
    const columns = all.map((column) =>
      'dropped' in column && column.dropped ? null : column.name,
    );
    node.frozen = { id: relation.id, schema, columns };
    this.dependsOn(relation.id);
  }

  scan(scan: Scan): void {
    this.#scans.push(scan);
  }

  /** For columns that are read without being written in the query. */
  reads(expression: Expression): void {
    this.#read.push(expression);
  }

  userType(node: FrozenTypeName, type: SqlType | Required<NamedType>): void {
    node.frozen = type;
    this.dependsOn(frozenTypeId(type));
  }

  call(node: Frozen<FuncCall, { readonly id: number }>, id: number): void {
    node.frozen = { id };
    this.dependsOn(id);
  }

  literal(node: Frozen<A_Const, Constant[]>, value: Expression): void {
    const { category } = value.type.element ?? value.type;
    const readsAlike = 'BNS'.includes(category) && !namesObjects(value.type);
    if (value.kind !== 'constant' || readsAlike) return;
    node.frozen = [...(node.frozen ?? []).filter(({ type }) => type !== value.type), value];
    for (const id of mentionedIn(value)) this.dependsOn(id);
  }

  dependsOn(id: number): void {
    this.#ids.add(id);
  }

  uses(references: Iterable<Expression>): ViewUse[] {
    const read = referencedColumns(...references, ...this.#read);
    return [...this.#ids].map((id) => {
      const positions = this.#scans
        .filter(({ table }) => table.id === id)
        .flatMap(({ columns }) => columns.flatMap((column, at) => (read.has(column.id) ? at : [])));
      return { id, columns: [...new Set(positions)] };
    });
  }
}

export type ViewBody = Pick<ViewDescriptor, 'query' | 'columns' | 'uses'>;

/** The caller has locked the relations that the query reads. */
export function freezeQuery(session: Session, node: Node, scopeOf = rootScope): ViewBody {
  const query = structuredClone(node);
  const statement = new StatementContext(session);
  const recorder = (statement.recorder = new ViewRecorder());
  const columns = bindQuery(query, scopeOf(statement)).columns.map(({ name, expression }) => {
    const { type, modifier = noModifier } = settled(expression);
    return { name, type, modifier, collation: statement.collationOf(expression) };
  });
  dropLocations(query);
  return { query, columns, uses: recorder.uses(statement.references.keys()) };
}

/** They point into the text of CREATE VIEW, and would be taken for places in another statement. */
function dropLocations(node: object): void {
  if ('location' in node) delete node.location;
  for (const [field, part] of Object.entries(node)) {
    if (field !== 'frozen' && typeof part === 'object' && part !== null) dropLocations(part);
  }
}

export function bindLiteral(
  node: Frozen<A_Const, Constant[]>,
  statement: StatementContext,
): Expression {
  const literal = statement.slots.literal(node);
  const { recorder } = statement;
  const { resolve } = literal;
  if (!resolve || !(recorder || node.frozen)) return literal;
  return {
    ...literal,
    resolve(type, modifier) {
      const value = node.frozen?.find((known) => known.type === type) ?? resolve(type, modifier);
      recorder?.literal(node, value);
      return value;
    },
  };
}

/** A table with the columns, and under the names, that a view knew. */
export function frozenTableSource(
  scan: Scan,
  name: string,
  need: Need,
  frozen: FrozenRelation,
): Source {
  const columns = frozen.columns.flatMap((column, position): NamedColumn[] => {
    if (column === null) return [];
    const { dropped, type } = scan.table.columns[position];
    if (dropped) return [{ name: column, expression: constant(type, null) }];
    return [{ name: column, expression: scan.columns[position], access: { need, position } }];
  });
  return { ...tableSource(scan, name, need), schema: frozen.schema, columns };
}

/** By a bound relation, the views whose rows it gives, the outermost first. */
export const viewsBoundAs = new WeakMap<Relation, readonly ViewDescriptor[]>();

export function expandView(
  view: ViewDescriptor,
  statement: StatementContext,
  need: Need,
  frozen?: FrozenRelation,
  query: Node = view.query,
): Query {
  const { recorder, expanding } = statement;
  if (expanding.has(view.id)) {
    throw new SqlError('42P17', `infinite recursion detected in rules for relation "${view.name}"`);
  }
  expanding.add(view.id);
  statement.recorder = undefined;
  const { relation, columns: bound } = statement.needs.inside(view, () =>
    bindQuery(query, rootScope(statement)),
  );
  need.columns = bound.map(({ expression }) => expression);
  if (relation.kind !== 'values')
    viewsBoundAs.set(relation, [view, ...(viewsBoundAs.get(relation) ?? [])]);
  statement.recorder = recorder;
  expanding.delete(view.id);
  const columns = view.columns.slice(0, frozen?.columns.length).map(({ name }, at) => ({
    name: frozen?.columns[at] ?? name,
    expression: bound[at].expression,
    origin: { tableId: view.id, columnNumber: at + 1 },
    access: { need, position: at },
  }));
  return { relation, columns };
}

/** The planner moves no condition past a LIMIT, so none can fail on, and thereby show, a hidden row. */
export function behindBarrier(query: Query): Query {
  const none = constant(int8Type, null);
  const limit = { kind: 'limit', input: query.relation, count: none, offset: none } as const;
  return { ...query, relation: { ...limit, barrier: true } };
}
