import type { Node, SubLink } from '@pgsql/types';
import { valueFunctionName } from './bind-function.ts';
import { bodies, names } from './syntax.ts';

/** A strong name comes from a column or function, and wins over the name of a cast around it. */
interface Guess {
  readonly name: string;
  readonly strong: boolean;
}

/** The name that PostgreSQL gives a result column that has no alias. */
export function defaultColumnName(node: Node | undefined): string {
  return guess(node)?.name ?? '?column?';
}

function strong(name: string | undefined): Guess | undefined {
  return name === undefined ? undefined : { name, strong: true };
}

function unlessStrong(inner: Node | undefined, name: string): Guess {
  const found = guess(inner);
  return found?.strong ? found : { name, strong: false };
}

function guess(node: Node | undefined): Guess | undefined {
  if (!node) return undefined;
  if ('ColumnRef' in node) return strong(names(node.ColumnRef.fields).at(-1));
  if ('FuncCall' in node) return strong(names(node.FuncCall.funcname).at(-1));
  if ('A_Indirection' in node) return guess(node.A_Indirection.arg);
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

function subqueryName({ subLinkType, subselect }: SubLink): string | undefined {
  if (subLinkType === 'EXISTS_SUBLINK') return 'exists';
  if (subLinkType === 'ARRAY_SUBLINK') return 'array';
  if (subLinkType !== 'EXPR_SUBLINK' || !subselect || !('SelectStmt' in subselect))
    return undefined;
  let select = subselect.SelectStmt;
  while (select.larg) select = select.larg;
  const [target] = bodies(select.targetList, 'ResTarget');
  return target ? (target.name ?? defaultColumnName(target.val)) : 'column1';
}
