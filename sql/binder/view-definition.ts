/**
 * A view's query as SQL that means today what the view meant when it was made. Its frozen nodes are
 * written out under their present names, with aliases that give back the old ones.
 */
import type { A_Const, Alias, ColumnRef, FuncCall, Node, RangeVar, TypeName } from '@pgsql/types';
import type { ViewDescriptor } from '../catalog/descriptors.ts';
import type { SchemaMember } from '../catalog/entries.ts';
import {
  extensionNaming,
  extensionPrefix,
  extensionSchema,
} from '../functions/extension-members.ts';
import { printQuery } from '../parser/print.ts';
import type { Session } from '../session/session.ts';
import { bindQuery } from './bind-query.ts';
import type { Constant } from './expression.ts';
import { rootScope } from './scope.ts';
import { StatementContext } from './statement-context.ts';
import { builtinName, fieldValues, names } from './syntax.ts';
import { type Frozen, type FrozenRelation, frozenTypeId, type FrozenTypeName } from './views.ts';

export function viewDefinition(session: Session, view: ViewDescriptor): string {
  const own = bindQuery(view.query, rootScope(new StatementContext(session))).columns;
  const wanted = view.columns.map(({ name }) => name);
  let query = new Thawing(session, view.query).thaw(view.query) as Node;
  if (own.some(({ name }, at) => name !== wanted[at])) {
    const source = { RangeSubselect: { subquery: query, alias: aliasOf(view.name, wanted) } };
    query = select(wanted.map(columnTarget), source);
  }
  return ` ${printQuery(query, `the definition of view "${view.name}"`)};`;
}

class Thawing {
  readonly #session: Session;
  /** Whether columns that were added to a relation could get into the query unnamed. */
  readonly #readsAllColumns: boolean;
  /** These hide a relation of the same name, unless it is written with its schema. */
  readonly #withNames: readonly unknown[];

  constructor(session: Session, query: Node) {
    this.#session = session;
    this.#readsAllColumns = fieldValues(query, ['A_Star', 'isNatural']).length > 0;
    this.#withNames = fieldValues(query, ['ctename']);
  }

  /** A copy of any part of the tree. */
  thaw(part: unknown): unknown {
    if (typeof part !== 'object' || part === null) return part;
    if (Array.isArray(part)) return part.map((each) => this.thaw(each));
    const node = part as Node;
    if ('RangeVar' in node) return this.#relation(node.RangeVar);
    if ('A_Const' in node) return { A_Const: this.#literal(node.A_Const) };
    if ('FuncCall' in node) return { FuncCall: this.thaw(this.#call(node.FuncCall)) };
    if ('ColumnRef' in node) return { ColumnRef: withoutSchema(node.ColumnRef) };
    if ('frozen' in part) return this.#typeName(part as FrozenTypeName);
    return Object.fromEntries(Object.entries(part).map(([name, each]) => [name, this.thaw(each)]));
  }

  #relation({ frozen, ...range }: Frozen<RangeVar, FrozenRelation>): Node {
    if (!frozen) return { RangeVar: range };
    const { catalog, searchPath } = this.#session;
    const relation = catalog.relation(frozen.id);
    const visible =
      catalog.findByName(relation, searchPath)?.id === relation.id &&
      !this.#withNames.includes(relation.name);
    const [relname, schemaname] = this.#path(relation, visible).toReversed();
    const named = { ...range, schemaname, relname, alias: undefined };
    const name = range.alias?.aliasname ?? range.relname ?? relname;
    const given = names(range.alias?.colnames);
    const present = (relation.kind === 'sequence' ? [] : relation.columns).flatMap((column, at) =>
      'dropped' in column && column.dropped ? [] : { now: column.name, at },
    );
    // An alias's column list counted the columns that there were at the time.
    const oldPositions = frozen.columns.flatMap((column, at) => (column === null ? [] : at));
    const oldName = (at: number): string | null | undefined =>
      given[oldPositions.indexOf(at)] ?? frozen.columns[at];
    const kept = present.filter(({ at }) => oldName(at));
    if (kept.length < present.length && this.#readsAllColumns) {
      const subquery = select(
        kept.map(({ now }) => columnTarget(now)),
        { RangeVar: named },
      );
      const alias = aliasOf(
        name,
        kept.map(({ at }) => oldName(at) as string),
      );
      return { RangeSubselect: { subquery, alias } };
    }
    // A column that was added later gets a name that cannot be mistaken for another's.
    const columns = present.map(({ at }) => oldName(at) ?? `${name} column ${at + 1}`);
    const unchanged = present.every(({ now }, at) => now === columns[at]);
    const alias =
      unchanged && name === relname ? undefined : aliasOf(name, unchanged ? [] : columns);
    return { RangeVar: { ...named, alias } };
  }

  #typeName({ frozen, ...typeName }: FrozenTypeName): TypeName {
    const { catalog, searchPath } = this.#session;
    const found = frozen && catalog.findTypeById(frozenTypeId(frozen));
    if (!found) return { ...typeName, names: this.#memberPath(typeName.names) };
    const visible = catalog.findType(found, searchPath) === found;
    return { ...typeName, names: this.#path(found, visible).map(stringNode) };
  }

  #call(call: FuncCall): FuncCall {
    return { ...call, funcname: this.#memberPath(call.funcname) };
  }

  /** An extension's member is named with its schema, unless that is searched. */
  #memberPath(path: Node[] = []): Node[] {
    const extension = extensionNaming(builtinName(path));
    const isHidden = extensionPrefix(extension, this.#session.searchPath.schemas) !== '';
    return isHidden ? [stringNode(extensionSchema), ...path] : path;
  }

  #literal({ frozen, ...literal }: Frozen<A_Const, Constant[]>): A_Const {
    const { type, value = null } = frozen?.[0] ?? {};
    return type && value !== null
      ? { sval: { sval: type.output(value, this.#session.format) } }
      : literal;
  }

  #path({ schemaId, name }: Pick<SchemaMember, 'schemaId' | 'name'>, visible: boolean): string[] {
    return visible ? [name] : [this.#session.catalog.schema(schemaId).name, name];
  }
}

/** The relation may have moved, or may now go by an alias. */
function withoutSchema(column: ColumnRef): ColumnRef {
  return { fields: column.fields?.slice(-2) };
}

function stringNode(sval: string): Node {
  return { String: { sval } };
}

function aliasOf(aliasname: string, columns: readonly string[]): Alias {
  return { aliasname, colnames: columns.length > 0 ? columns.map(stringNode) : undefined };
}

function columnTarget(name: string): Node {
  return { ResTarget: { val: { ColumnRef: { fields: [stringNode(name)] } } } };
}

function select(targetList: Node[], source: Node): Node {
  return {
    SelectStmt: {
      targetList,
      fromClause: [source],
      limitOption: 'LIMIT_OPTION_DEFAULT',
      op: 'SETOP_NONE',
    },
  };
}
