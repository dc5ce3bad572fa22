/**
 * A view's definition. Its text must bind to the same tree as the view does, so that a dump can never
 * hold a query with another meaning.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Node, ParseResult, RangeVar } from '@pgsql/types';
import { parseSync } from 'libpg-query';
import { bindQuery } from '../../binder/bind-query.ts';
import { castTo, settled } from '../../binder/coerce.ts';
import type { Expression } from '../../binder/expression.ts';
import { rootScope, type Scope } from '../../binder/scope.ts';
import { StatementContext } from '../../binder/statement-context.ts';
import { bodies } from '../../binder/syntax.ts';
import type { Frozen, FrozenRelation } from '../../binder/views.ts';
import type { ViewDescriptor } from '../../catalog/descriptors.ts';
import { SqlError } from '../../errors.ts';
import type { Execution } from '../../executor/execution.ts';
import { routineKey } from '../../functions/registry.ts';
import type { Routine } from '../../functions/routine.ts';
import { textType, varcharType } from '../../types/builtin.ts';
import { noModifier, type SqlType } from '../../types/type.ts';
import { QueryLayout, type Result } from './query-layout.ts';

/** A longer text is not given to the parser, which keeps the memory that it takes. It is printed the safest way. */
const textLengthMax = 100_000;

export function viewText(execution: Execution, view: ViewDescriptor, pretty = false): string {
  const names = view.columns.map(({ name }) => name);
  const options = {
    subject: `view "${view.name}"`,
    result: { names },
    scope: rootScope,
    pretty,
    isTemporary: execution.session.catalog.schema(view.schemaId).temporary,
  };
  return `${queryText(execution, withNamedColumns(view.query, names), options)};`;
}

interface Options {
  readonly subject: string;
  readonly result: Result;
  /** With `byNumber`, parameters are printed as `$1`, which no name can hide. */
  readonly scope: (statement: StatementContext, byNumber: boolean) => Scope;
  readonly pretty?: boolean;
  readonly indent?: number;
  /** It is in no dump, and only its own session could read its names back. */
  readonly isTemporary?: boolean;
}

export function queryText(execution: Execution, query: Node, options: Options): string {
  const { searchPath } = execution.session;
  return searchPath.withoutUsageChecks(() => faithfulText(execution, query, options));
}

function faithfulText(
  execution: Execution,
  query: Node,
  { subject, result, scope, pretty = false, indent = 0, isTemporary }: Options,
): string {
  const newScope = (byNumber = false): Scope =>
    scope(StatementContext.forPrinting(execution.session), byNumber);
  const meaningOf = (node: Node | undefined): unknown => {
    const { relation, columns } = bindQuery(node, newScope());
    const tree = [relation, columns.map(({ expression }) => settled(expression))];
    return essence(tree, new Map(), execution.format);
  };
  let detail: string | undefined;
  // Each way keeps more of what the query knew of its relations, and reads worse than the one before.
  for (const way of ['present names', 'old names', 'old columns']) {
    const tree = way === 'old columns' ? (withOldColumns(query, execution) as Node) : query;
    const listsColumns = way !== 'present names';
    const page = {
      execution,
      pretty,
      listsColumns,
      length: 0,
      labels: new Map(),
      sourceNames: new Map(),
    };
    const layout = new QueryLayout(page, newScope(listsColumns), indent, new Set());
    const text = layout.query(tree, result);
    if (text.length > textLengthMax && way === 'old columns') return text;
    try {
      if (
        text.length <= textLengthMax &&
        isDeepStrictEqual(meaningOf(parsed(text)), meaningOf(tree))
      )
        return text;
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      if (isTemporary && error.code === '42P01') return text;
      detail ??= error.message;
    }
  }
  throw new SqlError('0A000', `printing the definition of ${subject} is not supported`, { detail });
}

/** VALUES has no place for the names of its columns, so it becomes a subquery where they matter. */
function withNamedColumns(query: Node, names: readonly string[]): Node {
  const [select] = bodies([query], 'SelectStmt');
  if (select.larg) {
    const [larg] = bodies([withNamedColumns({ SelectStmt: select.larg }, names)], 'SelectStmt');
    return { SelectStmt: { ...select, larg } };
  }
  if (!select.valuesLists || names.every((name, at) => name === `column${at + 1}`)) return query;
  return selectAll({ RangeSubselect: { subquery: query, alias: { aliasname: '*VALUES*' } } });
}

/** Reads each relation that has gained columns through a subquery, which hides them. */
function withOldColumns(part: unknown, execution: Execution): unknown {
  if (typeof part !== 'object' || part === null) return part;
  if (Array.isArray(part)) return part.map((each) => withOldColumns(each, execution));
  if (!('RangeVar' in part)) {
    return Object.fromEntries(
      Object.entries(part).map(([name, each]) => [
        name,
        name === 'frozen' ? each : withOldColumns(each, execution),
      ]),
    );
  }
  const { alias, ...range } = part.RangeVar as Frozen<RangeVar, FrozenRelation>;
  const relation = range.frozen && execution.session.catalog.relation(range.frozen.id);
  if (
    !relation ||
    relation.kind === 'sequence' ||
    relation.columns.length === range.frozen?.columns.length
  )
    return part;
  return {
    RangeSubselect: {
      subquery: selectAll({ RangeVar: range }),
      alias: alias ?? { aliasname: range.relname },
    },
  };
}

function selectAll(source: Node): Node {
  const star = { ResTarget: { val: { ColumnRef: { fields: [{ A_Star: {} }] } } } };
  return { SelectStmt: { targetList: [star], fromClause: [source], op: 'SETOP_NONE' } };
}

function parsed(text: string): Node | undefined {
  try {
    return (parseSync(text) as ParseResult).stmts?.[0].stmt;
  } catch {
    return undefined;
  }
}

/** These tell how something was written, and not what it means. */
const spellingFields = new Set([
  'collation',
  'explicit',
  'keywords',
  'location',
  'modifier',
  'resolve',
  'spelling',
  'test',
  'written',
]);

function isText(type: SqlType): boolean {
  return [textType, varcharType].includes((type.element ?? type) as typeof textType);
}

const idFields = new Set(['id', 'ids', 'keyId', 'workId', 'ordinalityId', 'carried']);

/** `seen` numbers the columns, and the WITH queries, which the tree may share or loop to. */
function numberOf(part: unknown, seen: Map<unknown, number>): unknown {
  if (Array.isArray(part)) return part.map((each) => numberOf(each, seen));
  return seen.get(part) ?? seen.set(part, seen.size).size - 1;
}

function disjuncts(condition: Expression): Expression[] {
  return condition.kind === 'or' ? condition.args.flatMap(disjuncts) : [condition];
}

/** A bound tree as plain data. */
function essence(part: unknown, seen: Map<unknown, number>, format: Execution['format']): unknown {
  const of = (each: unknown): unknown => essence(each, seen, format);
  if (typeof part === 'function') return undefined;
  if (typeof part !== 'object' || part === null) return part;
  if (Array.isArray(part) || part instanceof Set || part instanceof Map) {
    return [...part].map(of);
  }
  if ('oid' in part) return isText(part as SqlType) ? 'text' : part.oid;
  if ('positions' in part) return part;
  if ('volatility' in part) return routineKey(part as Routine);
  if ('keyspace' in part) return part;
  if ('inlinable' in part) {
    if (seen.has(part)) return seen.get(part);
    seen.set(part, seen.size);
  }
  const node = part as Expression;
  // By its text, since a session may have asked for floats to be rounded.
  if (node.kind === 'constant')
    return [of(node.type), node.value === null ? null : node.type.output(node.value, format)];
  if (node.kind === 'or') return ['or', ...(of(disjuncts(node)) as unknown[])];
  if (node.kind === 'not' && node.args[0].kind === 'not') return of(node.args[0].args[0]);
  if (node.kind === 'cast') {
    const { type, modifier = noModifier, args } = node;
    const [source] = args;
    // Read back, the cast of `ARRAY[...]` goes to its elements.
    if (source.kind === 'array' && type.element && modifier === noModifier) {
      const elements = source.args.map((each) =>
        castTo(each, each.type.element ? type : (type.element as SqlType)),
      );
      return of({ kind: 'array', type, args: elements });
    }
    const relabels =
      modifier === noModifier &&
      isText(type) &&
      isText(args[0].type) &&
      !type.element === !args[0].type.element;
    return relabels ? of(args[0]) : [type.oid, modifier, of(args[0])];
  }
  const fields = Object.entries(part).filter(
    ([name, each]) =>
      each !== undefined &&
      !spellingFields.has(name) &&
      (name !== 'fields' || node.kind === 'record'),
  );
  // The text repeats a subquery that the tree shares, and each copy has columns of its own.
  const own = node.kind === 'subquery' ? new Map(seen) : seen;
  return Object.fromEntries(
    fields.map(([name, each]) => [
      name,
      idFields.has(name) ? numberOf(each, own) : essence(each, own, format),
    ]),
  );
}
