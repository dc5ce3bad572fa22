/**
 * Prints a view's expressions with their casts, by binding and deparsing them. A bound tree no longer
 * shows how an aggregate, a window or a subquery was written, so each of those is printed from its
 * syntax first, and is bound as a column whose label is that text.
 */
import type { CaseExpr, FuncCall, Node, SortBy, SubLink, WindowDef } from '@pgsql/types';
import { bindExpression } from '../../binder/bind-expression.ts';
import { resolveCall } from '../../binder/bind-function.ts';
import { windowsOf } from '../../binder/bind-window.ts';
import { settled } from '../../binder/coerce.ts';
import type { ColumnId, Expression } from '../../binder/expression.ts';
import { innerScope, type NamedColumn, type Scope } from '../../binder/scope.ts';
import { bodies, builtinName, rejectUnknown } from '../../binder/syntax.ts';
import { deparse } from '../../catalog/deparse.ts';
import { unsupported } from '../../errors.ts';
import type { Execution } from '../../executor/execution.ts';
import { routinesNamed } from '../../functions/registry.ts';
import { quoteIdentifier } from '../../identifiers.ts';
import type { SqlType } from '../../types/type.ts';

export interface Page {
  readonly execution: Execution;
  readonly pretty: boolean;
  /** The text of each column. */
  readonly labels: Map<ColumnId, string>;
}

const what = 'this layout';
/** The parser's bit for a frame that was written out. */
const explicitFrame = 1;

export function sortSuffix({ sortby_dir: direction, sortby_nulls: nulls }: SortBy): string {
  if (direction === 'SORTBY_DESC')
    return nulls === 'SORTBY_NULLS_LAST' ? ' DESC NULLS LAST' : ' DESC';
  return nulls === 'SORTBY_NULLS_FIRST' ? ' NULLS FIRST' : '';
}

export class ExpressionLayout {
  readonly #page: Page;
  readonly #scope: Scope;
  readonly #indent: number;
  readonly #printQuery: (query: Node | undefined) => string;
  readonly #standIns: NamedColumn[] = [];

  constructor(
    page: Page,
    scope: Scope,
    indent: number,
    printQuery: (query: Node | undefined) => string,
  ) {
    this.#page = page;
    this.#scope = scope;
    this.#indent = indent;
    this.#printQuery = printQuery;
  }

  /** Allows any call, since the view has been checked already. */
  permissiveScope(): Scope {
    return { ...this.#scope, aggregates: [], setCalls: [], windows: windowsOf({}) };
  }

  /** An untyped literal takes `type`. */
  print(node: Node | undefined, type?: SqlType): string {
    const bound = this.#bind(node);
    return this.printBound((type && bound.resolve?.(type)) ?? settled(bound));
  }

  /** For GROUP BY and the like, where a bare call could be taken for other syntax. */
  printKey(node: Node | undefined): string {
    const text = this.print(node);
    const bare = !node || 'ColumnRef' in node || (!this.#page.pretty && !('FuncCall' in node));
    return bare ? text : `(${text})`;
  }

  printBound(expression: Expression, showsCast = false): string {
    const { execution, pretty, labels } = this.#page;
    const label = (id: ColumnId): string => {
      const text = labels.get(id);
      if (text === undefined) throw unsupported(what);
      return text;
    };
    const shown =
      showsCast && expression.kind === 'cast' ? { ...expression, explicit: true } : expression;
    return deparse(shown, { columns: [], label, execution, pretty, indent: this.#indent });
  }

  #bind(node: Node | undefined): Expression {
    const plain = this.#withStandIns(node) as Node | undefined;
    return bindExpression(
      plain,
      innerScope(this.#scope, { sources: [], columns: this.#standIns }, 'SELECT'),
    );
  }

  #withStandIns(part: unknown): unknown {
    if (typeof part !== 'object' || part === null) return part;
    if (Array.isArray(part)) return part.map((each) => this.#withStandIns(each));
    const node = part as Node;
    if ('A_Const' in node || 'frozen' in part) return part;
    const text = this.#fromSyntax(node);
    if (text === undefined) {
      return Object.fromEntries(
        Object.entries(part).map(([name, each]) => [name, this.#withStandIns(each)]),
      );
    }
    const expression = this.#scope.statement.newColumn(
      settled(bindExpression(node, this.permissiveScope())),
    );
    // No name in SQL can hold this character.
    const name = `\0${expression.id}`;
    this.#standIns.push({ name, expression });
    this.#page.labels.set(expression.id, text);
    return { ColumnRef: { fields: [{ String: { sval: name } }] } };
  }

  #fromSyntax(node: Node): string | undefined {
    if ('SubLink' in node) return this.#subquery(node.SubLink);
    if ('CaseExpr' in node && node.CaseExpr.arg) return this.#simpleCase(node.CaseExpr);
    if (!('FuncCall' in node)) return undefined;
    const routines = routinesNamed(builtinName(node.FuncCall.funcname));
    const isPlain = routines.every(({ kind }) => kind === 'scalar' || kind === 'blocking');
    return isPlain ? undefined : this.#call(node.FuncCall);
  }

  #operand(node: Node | undefined): string {
    const text = this.print(node);
    const isCompound = node && ('A_Expr' in node || 'BoolExpr' in node || 'NullTest' in node);
    return this.#page.pretty && isCompound ? `(${text})` : text;
  }

  #subquery({ subLinkType, subselect, testexpr, operName }: SubLink): string {
    const query = `(${this.#printQuery(subselect)})`;
    if (subLinkType === 'EXPR_SUBLINK') return query;
    if (subLinkType === 'ARRAY_SUBLINK') return `ARRAY${query}`;
    if (subLinkType === 'EXISTS_SUBLINK') return `(EXISTS ${query})`;
    const test = `${operName ? builtinName(operName) : '='} ${subLinkType === 'ALL_SUBLINK' ? 'ALL' : 'ANY'}`;
    return `(${this.#operand(testexpr)} ${test === '= ANY' ? 'IN' : test} ${query})`;
  }

  #simpleCase(node: CaseExpr): string {
    const margin = `\n${' '.repeat(this.#indent)}`;
    const subject = settled(this.#bind(node.arg));
    const { type } = bindExpression({ CaseExpr: node }, this.permissiveScope());
    const branches = bodies(node.args, 'CaseWhen').map(
      ({ expr, result }) =>
        `${margin}    WHEN ${this.print(expr, subject.type.name === 'varchar' ? undefined : subject.type)} THEN ${this.print(result, type)}`,
    );
    return `${margin}CASE ${this.printBound(subject)}${branches.join('')}${margin}    ELSE ${this.print(node.defresult, type)}${margin}END`;
  }

  #call(call: FuncCall): string {
    const parts = ['funcname', 'args', 'funcformat', 'agg_star', 'agg_distinct', 'agg_order'];
    rejectUnknown(call, [...parts, 'agg_filter', 'over'], what);
    const name = builtinName(call.funcname);
    const { args } = resolveCall(
      name,
      (call.args ?? []).map((each) => this.#bind(each)),
    );
    const list = call.agg_star ? '*' : args.map((each) => this.printBound(each, true)).join(', ');
    const order = call.agg_order ? ` ${this.#order(call.agg_order)}` : '';
    return (
      `${quoteIdentifier(name)}(${call.agg_distinct ? 'DISTINCT ' : ''}${list}${order})` +
      (call.agg_filter ? ` FILTER (WHERE ${this.print(call.agg_filter)})` : '') +
      (call.over ? ` OVER (${this.#window(call.over)})` : '')
    );
  }

  #order(list: readonly Node[]): string {
    const keys = bodies(list, 'SortBy').map((by) => this.printKey(by.node) + sortSuffix(by));
    return `ORDER BY ${keys.join(', ')}`;
  }

  #window(window: WindowDef): string {
    rejectUnknown(window, ['partitionClause', 'orderClause', 'frameOptions'], what);
    const { partitionClause: partition, orderClause: order, frameOptions = 0 } = window;
    if (frameOptions & explicitFrame) throw unsupported(what);
    const parts = [
      partition && `PARTITION BY ${partition.map((each) => this.printKey(each)).join(', ')}`,
      order && this.#order(order),
    ];
    return parts.filter(Boolean).join(' ');
  }
}
