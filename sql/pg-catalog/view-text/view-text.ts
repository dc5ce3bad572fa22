/**
 * A view's definition. PostgreSQL's layout is used if it covers the query and its text binds to the
 * same tree as the view does, so that a dump can never hold a query with another meaning.
 */
import { inspect, isDeepStrictEqual } from 'node:util';
import type { Node, ParseResult } from '@pgsql/types';
import { parseSync } from 'libpg-query';
import { bindQuery } from '../../binder/bind-query.ts';
import { settled } from '../../binder/coerce.ts';
import type { Expression } from '../../binder/expression.ts';
import { rootScope } from '../../binder/scope.ts';
import { StatementContext } from '../../binder/statement-context.ts';
import { viewDefinition } from '../../binder/view-definition.ts';
import type { ViewDescriptor } from '../../catalog/descriptors.ts';
import { SqlError } from '../../errors.ts';
import type { Execution } from '../../executor/execution.ts';
import { textType, varcharType } from '../../types/builtin.ts';
import { noModifier, type SqlType } from '../../types/type.ts';
import { QueryLayout } from './query-layout.ts';

/** A longer text is not given to the parser, which keeps the memory that it takes. */
const textLengthMax = 100_000;

export function viewText(execution: Execution, view: ViewDescriptor, pretty = false): string {
  return laidOut(execution, view, pretty) ?? viewDefinition(execution.session, view);
}

function laidOut(execution: Execution, view: ViewDescriptor, pretty: boolean): string | undefined {
  const meaningOf = (query: Node | undefined): unknown => {
    const { relation, columns } = bindQuery(
      query,
      rootScope(new StatementContext(execution.session)),
    );
    return essence([relation, columns.map(({ expression }) => settled(expression))], new Map());
  };
  try {
    const scope = rootScope(new StatementContext(execution.session));
    const layout = new QueryLayout({ execution, pretty, labels: new Map() }, scope, 0, new Set());
    const text = layout.query(view.query, { columns: view.columns });
    const readBack = text.length <= textLengthMax ? parsed(text) : undefined;
    return readBack && isDeepStrictEqual(meaningOf(readBack), meaningOf(view.query))
      ? `${text};`
      : undefined;
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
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

/** A bound tree as plain data. `seen` numbers the WITH queries, which the tree may share or loop to. */
function essence(part: unknown, seen: Map<object, number>): unknown {
  if (typeof part === 'function') return undefined;
  if (typeof part !== 'object' || part === null) return part;
  if (Array.isArray(part) || part instanceof Set || part instanceof Map) {
    return [...part].map((each) => essence(each, seen));
  }
  if ('oid' in part) return isText(part as SqlType) ? 'text' : part.oid;
  if ('volatility' in part || 'keyspace' in part) return part;
  if ('inlinable' in part) {
    if (seen.has(part)) return seen.get(part);
    seen.set(part, seen.size);
  }
  const node = part as Expression;
  if (node.kind === 'constant')
    return [
      essence(node.type, seen),
      inspect(node.value, { depth: null, maxArrayLength: null, maxStringLength: null }),
    ];
  if (node.kind === 'cast') {
    const { type, modifier = noModifier, args } = node;
    const relabels =
      modifier === noModifier &&
      isText(type) &&
      isText(args[0].type) &&
      !type.element === !args[0].type.element;
    return relabels ? essence(args[0], seen) : [type.oid, modifier, essence(args[0], seen)];
  }
  const fields = Object.entries(part).filter(
    ([name, each]) => each !== undefined && !spellingFields.has(name),
  );
  return Object.fromEntries(fields.map(([name, each]) => [name, essence(each, seen)]));
}
