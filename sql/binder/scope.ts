/** The names that an expression can see, and what its place in the statement allows. */
import type { Node } from '@pgsql/types';
import { type ColumnNeed, type Need, noteRead } from '../access/needs.ts';
import { SqlError, unsupported } from '../errors.ts';
import { textType, tidType } from '../types/builtin.ts';
import { wholeRow } from './bind-record.ts';
import type { Windows } from './bind-window.ts';
import type { ColumnId, Expression } from './expression.ts';
import type { GroupingCall } from './grouping-sets.ts';
import type { AggregateCall, Relation, Scan, SetCall } from './relation.ts';
import type { StatementContext } from './statement-context.ts';
import { names } from './syntax.ts';

export interface NamedColumn {
  readonly name: string;
  readonly expression: Expression;
  /** The table or alias that it comes from. */
  readonly source?: string;
  /** The stored column that it repeats. */
  readonly origin?: { readonly tableId: number; readonly columnNumber: number };
  readonly access?: ColumnNeed;
}

/** Something in FROM that a qualified name can refer to. */
export interface Source {
  readonly name: string;
  readonly kind: 'table' | 'subquery' | 'other';
  readonly columns: readonly NamedColumn[];
  readonly scan?: Scan;
  /** Columns that `*` leaves out. */
  readonly hidden?: readonly NamedColumn[];
  /** In a view, the schema that the table was in when the view was made. */
  readonly schema?: string;
  /** On the side of an outer join that may be missing. */
  readonly nullable?: boolean;
  /** NULL only where that side is missing. */
  readonly presence?: Expression;
  /** A function that returns no record: its name stands for its one column. */
  readonly scalar?: boolean;
  /** The value of a function that returns a composite type, whose fields are the columns. */
  readonly whole?: NamedColumn;
}

export interface Names {
  readonly sources: readonly Source[];
  /** What bare names and `*` see. A join with USING merges some of its sources' columns. */
  readonly columns: readonly NamedColumn[];
}

/** Rows, and the named expressions over them that a query returns. */
export interface Query {
  readonly relation: Relation;
  readonly columns: readonly NamedColumn[];
  readonly scalar?: boolean;
  readonly whole?: NamedColumn;
}

export interface Scope extends Names {
  readonly statement: StatementContext;
  readonly parent?: Scope;
  /** Each call reads the WITH query anew. */
  readonly commonTables?: ReadonlyMap<string, (location?: number) => Query>;
  /** Names the place in messages: `WHERE`. */
  readonly clause: string;
  /** Where the calls go. Absent in places that allow none. */
  readonly aggregates?: AggregateCall<Expression>[];
  readonly groupings?: GroupingCall[];
  readonly setCalls?: SetCall[];
  readonly windows?: Windows;
  readonly refuseSubqueries?: string;
  /** In an INSERT's RETURNING: whether ON CONFLICT updated the row. */
  readonly wasUpdated?: Expression;
}

export const noNames: Names = { sources: [], columns: [] };

export function rootScope(statement: StatementContext): Scope {
  return { statement, clause: 'this context', ...noNames };
}

export function innerScope(parent: Scope, { sources, columns }: Names, clause: string): Scope {
  return { statement: parent.statement, parent, sources, columns, clause };
}

/** The same names, in a place that allows no aggregate, window or set-returning function. */
export function inClause(scope: Scope, clause: string): Scope {
  return { ...scope, clause, aggregates: undefined, setCalls: undefined, windows: undefined };
}

export function namesOf(source: Source): Names {
  return { sources: [source], columns: source.columns };
}

export function tableSource(scan: Scan, name: string, need: Need): Source {
  const columns = scan.table.columns.flatMap((column, position): NamedColumn[] => {
    if (column.dropped) return [];
    const origin = { tableId: scan.table.id, columnNumber: position + 1 };
    return [
      {
        name: column.name,
        expression: scan.columns[position],
        source: name,
        origin,
        access: { need, position },
      },
    ];
  });
  const key: Expression = { kind: 'column', id: scan.keyId, type: tidType };
  // No column privilege covers this position.
  const ctid = {
    name: 'ctid',
    expression: key,
    source: name,
    access: { need, position: scan.columns.length },
  };
  return {
    name,
    kind: 'table',
    columns,
    scan,
    hidden: [ctid],
    presence: { kind: 'column', id: scan.keyId, type: textType },
  };
}

export function findSource(scope: Scope, path: readonly string[], location?: number): Source {
  const name = path[path.length - 1];
  const { catalog } = scope.statement.session;
  let aliased: Source | undefined;
  for (let level: Scope | undefined = scope; level; level = level.parent) {
    for (const source of level.sources) {
      const table = source.scan?.table;
      const schema = source.schema ?? (table && catalog.schema(table.schemaId).name);
      const inSchema = schema === undefined || path.length < 2 || schema === path[0];
      if (source.name === name && inSchema) return source;
      if (table?.name === name && source.name !== name) aliased ??= source;
    }
  }
  if (!aliased && !scope.statement.sourceNames.has(name)) {
    throw new SqlError('42P01', `missing FROM-clause entry for table "${name}"`, { location });
  }
  throw new SqlError('42P01', `invalid reference to FROM-clause entry for table "${name}"`, {
    hint: aliased
      ? `Perhaps you meant to reference the table alias "${aliased.name}".`
      : `There is an entry for table "${name}", but it cannot be referenced from this part of the query.`,
    location,
  });
}

function columnNamed(
  columns: readonly NamedColumn[],
  name: string,
  location?: number,
): NamedColumn | undefined {
  const matches = columns.filter((column) => column.name === name);
  if (matches.length < 2) return matches[0];
  throw new SqlError('42702', `column reference "${name}" is ambiguous`, { location });
}

const systemColumns = new Set(['ctid', 'xmin', 'xmax', 'cmin', 'cmax', 'tableoid']);

export function findColumn(scope: Scope, path: readonly string[], location?: number): NamedColumn {
  const name = path[path.length - 1];
  let found: NamedColumn | undefined;
  let source: Source | undefined;
  if (path.length > 1) {
    const { columns, hidden = [] } = findSource(scope, path.slice(0, -1), location);
    found = columnNamed(columns, name, location) ?? columnNamed(hidden, name);
  } else {
    for (let level: Scope | undefined = scope; level && !found; level = level.parent) {
      found = columnNamed(level.columns, name, location);
      found ??= columnNamed(
        level.sources.flatMap(({ hidden }) => hidden ?? []),
        name,
        location,
      );
      source ??= level.sources.find((one) => one.name === name);
    }
  }
  if (found) return found;
  if (source) return { name, expression: wholeRow(source, scope, location) };
  if (systemColumns.has(name)) throw unsupported(`system column "${name}"`, location);
  const shown = path.length > 1 ? path.slice(-2).join('.') : `"${name}"`;
  const searched = path.length > 1 ? [findSource(scope, path.slice(0, -1))] : scope.sources;
  const hint = similarColumnHint(searched, name);
  throw new SqlError('42703', `column ${shown} does not exist`, { hint, location });
}

/** The source whose whole row the reference stands for, if it names no column. */
export function wholeSource(scope: Scope, fields: readonly Node[] = []): Source | undefined {
  const path = names(fields);
  if (fields.some((field) => 'A_Star' in field)) return findSource(scope, path.slice(0, -1));
  if (path.length > 1) return undefined;
  let source: Source | undefined;
  for (let level: Scope | undefined = scope; level; level = level.parent) {
    if (level.columns.some(({ name }) => name === path[0])) return undefined;
    source ??= level.sources.find(({ name }) => name === path[0]);
  }
  return source;
}

/** Names the columns that differ from `name` only in case, or by one slip of the hand. */
function similarColumnHint(sources: readonly Source[], name: string): string | undefined {
  const similar = sources.flatMap((source) =>
    source.columns
      .filter(
        (column) =>
          column.name.toLowerCase() === name.toLowerCase() || isOneSlipFrom(column.name, name),
      )
      .map((column) => `the column "${source.name}.${column.name}"`),
  );
  if (similar.length === 0 || similar.length > 2) return undefined;
  return `Perhaps you meant to reference ${similar.join(' or ')}.`;
}

function isOneSlipFrom(right: string, written: string): boolean {
  let at = 0;
  while (at < written.length && right[at] === written[at]) at++;
  const skipsTo = (one: number, other: number): boolean =>
    right.slice(at + one) === written.slice(at + other);
  return written.length > 1 && (skipsTo(1, 1) || skipsTo(0, 1) || skipsTo(1, 0));
}

/** Reads a column. The reference remembers where it was written, in case grouping forbids it. */
export function useColumn(scope: Scope, column: NamedColumn, location?: number): Expression {
  noteRead(column);
  const expression = { ...column.expression };
  const label = column.source ? `${column.source}.${column.name}` : column.name;
  scope.statement.references.set(expression, { label, location });
  return expression;
}

export function isOuterColumn(scope: Scope, id: ColumnId): boolean {
  for (let level = scope.parent; level; level = level.parent) {
    const columns = level.sources.flatMap((source) => [source.whole ?? [], source.columns].flat());
    if (columns.some(({ expression }) => expression.kind === 'column' && expression.id === id)) {
      return true;
    }
  }
  return false;
}
