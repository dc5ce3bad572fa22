import type { Node, SubLink } from '@pgsql/types';
import { names } from './syntax.ts';
import { valueFunctionName } from './value-functions.ts';

/** A strong name comes from a column or function, and wins over the name of a cast around it. */
interface Guess {
  readonly name: string;
  readonly strong: boolean;
}

/** A scalar subquery has its column's name, which for `SELECT *` only binding it reveals. */
export const scalarSubqueryNames = new WeakMap<SubLink, string>();

/** The name that PostgreSQL gives a result column that has no alias. Bind the node first. */
export function defaultColumnName(node: Node | undefined): string {
  return guess(node)?.name ?? '?column?';
}

function strong(name: string | undefined): Guess | undefined {
  return name === undefined ? undefined : { name, strong: true };
}

function lastName(path: readonly Node[] = []): string | undefined {
  return names(path.filter((step) => 'String' in step)).at(-1);
}

function unlessStrong(inner: Node | undefined, name: string): Guess {
  const found = guess(inner);
  return found?.strong ? found : { name, strong: false };
}

function guess(node: Node | undefined): Guess | undefined {
  if (!node) return undefined;
  if ('GroupingFunc' in node) return strong('grouping');
  if ('ColumnRef' in node) return strong(lastName(node.ColumnRef.fields));
  if ('FuncCall' in node) return strong(names(node.FuncCall.funcname).at(-1));
  if ('A_Indirection' in node) {
    return strong(lastName(node.A_Indirection.indirection)) ?? guess(node.A_Indirection.arg);
  }
  if ('RowExpr' in node) return strong('row');
  if ('CollateClause' in node) return guess(node.CollateClause.arg);
  if ('TypeCast' in node) {
    return unlessStrong(node.TypeCast.arg, names(node.TypeCast.typeName?.names).at(-1) ?? '');
  }
  if ('CaseExpr' in node) return unlessStrong(node.CaseExpr.defresult, 'case');
  if ('A_Expr' in node && node.A_Expr.kind === 'AEXPR_NULLIF') return strong('nullif');
  if ('A_ArrayExpr' in node) return strong('array');
  if ('CoalesceExpr' in node) return strong('coalesce');
  if ('MinMaxExpr' in node) return strong(node.MinMaxExpr.op === 'IS_LEAST' ? 'least' : 'greatest');
  if ('SQLValueFunction' in node) return strong(valueFunctionName(node.SQLValueFunction));
  return 'SubLink' in node ? strong(subqueryName(node.SubLink)) : undefined;
}

function subqueryName(link: SubLink): string | undefined {
  if (link.subLinkType === 'EXISTS_SUBLINK') return 'exists';
  return link.subLinkType === 'ARRAY_SUBLINK' ? 'array' : scalarSubqueryNames.get(link);
}
