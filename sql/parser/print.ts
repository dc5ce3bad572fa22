/** Turns a query's parse tree back into SQL. */
import { createRequire } from 'node:module';
import { isDeepStrictEqual } from 'node:util';
import type { Node, ParseResult } from '@pgsql/types';
import { parseSync } from 'libpg-query';
import { unsupported } from '../errors.ts';
import { quoteIdentifier } from '../identifiers.ts';

type Library = typeof import('pgsql-deparser');

/** The library omits some parentheses that these need, so they always get them, as in PostgreSQL. */
const groupedNodes = ['A_Expr', 'BoolExpr', 'BooleanTest', 'NullTest', 'SubLink'];
const placeFields = /^location$|_location$|list_start$|list_end$/;

/** The text is parsed again, so that a dump can never hold a query with another meaning. */
export function printQuery(query: Node, what: string): string {
  // Loaded on first use: it is large, and most servers never need it.
  const { Deparser } = createRequire(import.meta.url)('pgsql-deparser') as Library;
  const printer = new Deparser(withQuotedNames(query));
  const visit = printer.visit.bind(printer);
  printer.visit = (node, context) => {
    const text = visit(node, context);
    const isWhole = 'SubLink' in node && !node.SubLink.testexpr;
    return !isWhole && groupedNodes.some((tag) => tag in node) ? `(${text})` : text;
  };
  const text = printer.deparseQuery();
  if (readsBackAs(text, query)) return text;
  throw unsupported(`printing ${what}`);
}

/** By the field that holds a node: the names in it that the library writes without quotes. */
const unquotedNames: Readonly<Record<string, readonly string[]>> = {
  CommonTableExpr: ['ctename'],
  WindowDef: ['name', 'refname'],
  over: ['name', 'refname'],
  join_using_alias: ['aliasname'],
};

function withQuotedNames(query: Node): Node {
  return JSON.parse(JSON.stringify(query), (field, part) => {
    if (field === 'RangeFunction' && part.coldeflist && part.alias) {
      part.alias.aliasname = quoteIdentifier(part.alias.aliasname);
    }
    for (const name of unquotedNames[field] ?? []) part[name] &&= quoteIdentifier(part[name]);
    return part;
  }) as Node;
}

function readsBackAs(text: string, query: Node): boolean {
  try {
    const parsed = (parseSync(text) as ParseResult).stmts?.[0].stmt;
    return isDeepStrictEqual(withoutPlaces(parsed), withoutPlaces(query));
  } catch {
    return false;
  }
}

function withoutPlaces(tree: Node | undefined): unknown {
  return JSON.parse(
    JSON.stringify(tree, (name, part) => (placeFields.test(name) ? undefined : part)),
  );
}
