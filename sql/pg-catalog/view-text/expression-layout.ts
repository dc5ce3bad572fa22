/**
 * Prints a view's expressions with their casts, by binding and deparsing them. A bound tree no longer
 * shows how an aggregate, a window or a subquery was written, so each of those is printed from its
 * syntax first, and is bound as a column whose label is that text.
 */
import type { CaseExpr, ColumnRef, FuncCall, Node, SortBy, SubLink, WindowDef } from '@pgsql/types';
import { bindExpression } from '../../binder/bind-expression.ts';
import { resolveWritten } from '../../binder/bind-function.ts';
import { rowParts } from '../../binder/bind-operator.ts';
import { expandStar } from '../../binder/bind-record.ts';
import { frameOption, windowsOf } from '../../binder/bind-window.ts';
import { settled } from '../../binder/coerce.ts';
import type { Call, ColumnId, Constant, Expression } from '../../binder/expression.ts';
import { innerScope, type NamedColumn, type Scope, wholeSource } from '../../binder/scope.ts';
import { bodies, builtinName, names } from '../../binder/syntax.ts';
import { deparse, operatorSign, schemaPrefix, typeText } from '../../catalog/deparse.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Execution } from '../../executor/execution.ts';
import { extensionOfType } from '../../functions/extension-members.ts';
import { quoteIdentifier } from '../../identifiers.ts';
import { recordType } from '../../types/builtin.ts';
import type { SqlType } from '../../types/type.ts';

export interface Page {
  readonly execution: Execution;
  readonly pretty: boolean;
  /** Lists each source's columns under the names that the query knew, made distinct, and sorts and groups by position. */
  readonly listsColumns: boolean;
  /** How much has been printed, counting each part again in every expression around it. */
  length: number;
  /** The text of each column. */
  readonly labels: Map<ColumnId, string>;
  /** The name that each source is printed under, by its columns. */
  readonly sourceNames: Map<readonly NamedColumn[], string>;
}

/** BETWEEN repeats its operand, so the text can double with each level of nesting. */
const printedLengthMax = 16 * 1024 * 1024;

export function sortSuffix({ sortby_dir: direction, sortby_nulls: nulls, useOp }: SortBy): string {
  if (direction === 'SORTBY_DESC' || builtinName(useOp) === '>')
    return nulls === 'SORTBY_NULLS_LAST' ? ' DESC NULLS LAST' : ' DESC';
  return nulls === 'SORTBY_NULLS_FIRST' ? ' NULLS FIRST' : '';
}

export class ExpressionLayout {
  readonly #page: Page;
  readonly #scope: Scope;
  readonly #indent: number;
  readonly #printQuery: (query: Node | undefined, scope: Scope) => string;
  readonly #standIns: NamedColumn[] = [];

  constructor(
    page: Page,
    scope: Scope,
    indent: number,
    printQuery: (query: Node | undefined, scope: Scope) => string,
  ) {
    this.#page = page;
    this.#scope = scope;
    this.#indent = indent;
    this.#printQuery = printQuery;
  }

  /** Allows any call, since the view has been checked already. */
  permissiveScope(): Scope {
    const windows = { ...windowsOf({}), named: this.#scope.windows?.named ?? [] };
    return { ...this.#scope, aggregates: [], groupings: [], setCalls: [], windows };
  }

  /** An untyped literal takes `type`. */
  print(node: Node | undefined, type?: SqlType): string {
    const bound = this.bind(node);
    return this.printBound((type && bound.resolve?.(type)) ?? settled(bound));
  }

  /** An item of a select list or of a row, where a star stands for several. */
  items(node: Node | undefined): Expression[] {
    const plain = this.#withStandIns(node, true) as Node | undefined;
    const scope = this.#scopeWithStandIns();
    const all = expandStar(plain, node && 'ColumnRef' in node ? this.#scope : scope);
    return all?.map(({ expression }) => expression) ?? [bindExpression(plain, scope)];
  }

  /** For GROUP BY and the like, where a bare call could be taken for other syntax. */
  asKey(text: string, node: Node | undefined): string {
    const bare = !node || 'ColumnRef' in node || (!this.#page.pretty && !('FuncCall' in node));
    if (/^[\d.]+$/.test(text)) return `${text}::${text.includes('.') ? 'numeric' : 'integer'}`;
    if (text === 'true' || text === 'false') return `${text}::boolean`;
    return bare ? text : `(${text})`;
  }

  printBound(expression: Expression, showsCast = false): string {
    const { execution, pretty, labels, listsColumns } = this.#page;
    const label = (id: ColumnId): string => {
      const text = labels.get(id);
      if (text === undefined) throw unsupported('printing this reference to a column');
      if ((this.#page.length += text.length) <= printedLengthMax) return text;
      throw new SqlError('54001', 'definition is too complex to print');
    };
    const shown =
      showsCast && expression.kind === 'cast' ? { ...expression, explicit: true } : expression;
    return deparse(shown, {
      columns: [],
      label,
      execution,
      pretty,
      indent: this.#indent,
      isExact: listsColumns,
    });
  }

  bind(node: Node | undefined): Expression {
    return bindExpression(this.#withStandIns(node) as Node | undefined, this.#scopeWithStandIns());
  }

  #scopeWithStandIns(): Scope {
    return innerScope(this.#scope, { sources: [], columns: this.#standIns }, 'SELECT');
  }

  #withStandIns(part: unknown, isItem = false): unknown {
    if (typeof part !== 'object' || part === null) return part;
    if (Array.isArray(part)) return part.map((each) => this.#withStandIns(each, isItem));
    const node = part as Node;
    if ('A_Const' in node) return part;
    const text = 'ColumnRef' in node ? this.#row(node.ColumnRef, isItem) : this.#fromSyntax(node);
    if (text === undefined) {
      return Object.fromEntries(
        Object.entries(part).map(([name, each]) => [
          name,
          name === 'frozen'
            ? each
            : this.#withStandIns(each, name === 'args' && 'row_format' in part),
        ]),
      );
    }
    const bound = settled(bindExpression(node, this.permissiveScope()));
    const column = this.#scope.statement.newColumn(bound);
    // No name in SQL can hold this character.
    const name = `\0${column.id}`;
    // A whole row stays one, since only such a record can be cast to a composite type.
    this.#standIns.push({
      name,
      expression: 'ColumnRef' in node ? { ...bound, spelling: text } : column,
    });
    this.#page.labels.set(column.id, text);
    return { ColumnRef: { fields: [{ String: { sval: name } }] } };
  }

  /** A whole row. Among items it needs a cast, or it would stand for its columns. */
  #row({ fields }: ColumnRef, isItem: boolean): string | undefined {
    if (isItem && fields?.some((field) => 'A_Star' in field)) return undefined;
    const source = wholeSource(this.#scope, fields);
    if (!source || source.scalar) return undefined;
    const name = this.#page.sourceNames.get(source.columns) ?? source.name;
    const type = typeText(source.whole?.expression ?? { type: recordType }, this.#page.execution);
    return `${quoteIdentifier(name)}.*${isItem ? `::${type}` : ''}`;
  }

  #fromSyntax(node: Node): string | undefined {
    if ('SubLink' in node) return this.#subquery(node.SubLink);
    if ('CaseExpr' in node && node.CaseExpr.arg) return this.#simpleCase(node.CaseExpr);
    if ('GroupingFunc' in node) {
      return `GROUPING(${(node.GroupingFunc.args ?? []).map((each) => this.print(each)).join(', ')})`;
    }
    if ('CollateClause' in node) {
      const { arg, collname } = node.CollateClause;
      return `(${this.#operand(arg)} COLLATE ${quoteIdentifier(builtinName(collname))})`;
    }
    if ('A_Expr' in node) {
      const { kind, name, lexpr, rexpr } = node.A_Expr;
      if (kind !== 'AEXPR_OP' || !rowParts(lexpr) || !rexpr || !('SubLink' in rexpr))
        return undefined;
      const query = this.#query(rexpr.SubLink.subselect);
      return `(${this.#operand(lexpr)} ${names(name).at(-1)} ${query})`;
    }
    return 'FuncCall' in node ? this.call(node.FuncCall) : undefined;
  }

  /** A literal is left without a type, unless its text depends on one. */
  #asWritten(value: Expression, node: Node | undefined): string {
    const [frozen] =
      (node && 'A_Const' in node && (node.A_Const as { frozen?: Constant[] }).frozen) || [];
    if (frozen || !value.resolve) return this.printBound(frozen ?? value);
    return this.printBound(settled(value)).replace(/::text$/, '');
  }

  #operand(node: Node | undefined): string {
    const parts = rowParts(node)?.flatMap((part) =>
      this.items(part).map((value) => this.#asWritten(value, part)),
    );
    if (parts) return `${parts.length < 2 ? 'ROW' : ''}(${parts.join(', ')})`;
    const text = this.#asWritten(this.bind(node), node);
    const tags = ['A_Expr', 'BoolExpr', 'NullTest', 'BooleanTest'];
    return this.#page.pretty && tags.some((tag) => node && tag in node) ? `(${text})` : text;
  }

  #query(query: Node | undefined): string {
    return `(${this.#printQuery(query, this.permissiveScope())})`;
  }

  #subquery(link: SubLink): string {
    const { subLinkType, subselect, testexpr, operName } = link;
    const query = this.#query(subselect);
    if (subLinkType === 'EXPR_SUBLINK') return query;
    if (subLinkType === 'ARRAY_SUBLINK') return `ARRAY${query}`;
    if (subLinkType === 'EXISTS_SUBLINK') return `(EXISTS ${query})`;
    const bound = bindExpression({ SubLink: link }, this.permissiveScope());
    const sign =
      bound.kind === 'subquery' && bound.operators.length === 1
        ? operatorSign(bound.operators[0].routine, this.#page.execution.session)
        : (names(operName).at(-1) ?? '=');
    const test = `${sign} ${subLinkType === 'ALL_SUBLINK' ? 'ALL' : 'ANY'}`;
    return `(${this.#operand(testexpr)} ${test === '= ANY' ? 'IN' : test} ${query})`;
  }

  /** Undefined for an extension's type, since this form has no place for its operator's schema. */
  #simpleCase(node: CaseExpr): string | undefined {
    const scope = this.permissiveScope();
    const subject = settled(bindExpression(node.arg, scope)).type;
    if (extensionOfType(subject)) return undefined;
    const margin = `\n${' '.repeat(this.#indent)}`;
    const { type } = bindExpression({ CaseExpr: node }, scope);
    const result = (value: Node | undefined): string => this.print(value, type);
    const branches = bodies(node.args, 'CaseWhen').map(
      (branch) =>
        `${margin}    WHEN ${this.print(branch.expr, subject.name === 'varchar' ? undefined : subject)} THEN ${result(branch.result)}`,
    );
    return `${margin}CASE ${this.print(node.arg)}${branches.join('')}${margin}    ELSE ${result(node.defresult)}${margin}END`;
  }

  /** Undefined for a plain call, which its bound form shows as it is. */
  call(call: FuncCall, inFrom = false): string | undefined {
    const filter = (): string =>
      call.agg_filter ? ` FILTER (WHERE ${this.print(call.agg_filter)})` : '';
    const name = quoteIdentifier(names(call.funcname).at(-1) ?? '');
    if (call.agg_within_group) {
      const list = (call.args ?? []).map((each) => this.#asWritten(this.bind(each), each));
      return `${name}(${list.join(', ')}) WITHIN GROUP (${this.#order(call.agg_order ?? [])})${filter()}`;
    }
    const { kind } = resolveWritten(call, this.permissiveScope(), inFrom)?.callee.routine ?? {};
    if (!kind || kind === 'scalar' || kind === 'blocking') return undefined;
    const plain = { ...call, args: this.#withStandIns(call.args) as Node[] };
    const { callee, args } = resolveWritten(plain, this.#scopeWithStandIns(), inFrom) as Pick<
      Call,
      'callee' | 'args'
    >;
    if (kind === 'set')
      return this.printBound({
        kind: 'call',
        syntax: 'function',
        type: callee.returns,
        callee,
        args,
      });
    const list = call.agg_star ? '*' : args.map((each) => this.printBound(each, true)).join(', ');
    const order = call.agg_order ? ` ${this.#order(call.agg_order)}` : '';
    const { over } = call;
    const window = over && (over.name ? quoteIdentifier(over.name) : this.window(over));
    return (
      `${schemaPrefix(callee.routine, this.#page.execution.session)}${name}(${call.agg_distinct ? 'DISTINCT ' : ''}${list}${order})` +
      filter() +
      (window ? ` OVER ${window}` : '')
    );
  }

  #key(node: Node | undefined): string {
    return this.asKey(this.print(node), node);
  }

  #order(list: readonly Node[]): string {
    const keys = bodies(list, 'SortBy').map((by) => this.#key(by.node) + sortSuffix(by));
    return `ORDER BY ${keys.join(', ')}`;
  }

  window(window: WindowDef): string {
    const { refname, partitionClause: partition, orderClause: order } = window;
    const parts = [
      refname && quoteIdentifier(refname),
      partition && `PARTITION BY ${partition.map((each) => this.#key(each)).join(', ')}`,
      order && this.#order(order),
      this.#frame(window),
    ];
    return `(${parts.filter(Boolean).join(' ')})`;
  }

  #frame({ frameOptions: bits = 0, startOffset, endOffset }: WindowDef): string | undefined {
    const has = (option: keyof typeof frameOption, scale = 1): boolean =>
      (bits & (frameOption[option] * scale)) !== 0;
    if (!has('written')) return undefined;
    const bound = (offset: Node | undefined, scale: number): string => {
      if (has('currentRow', scale)) return 'CURRENT ROW';
      const precedes = offset ? has('preceding', scale) : scale === 1;
      return `${offset ? this.#operand(offset) : 'UNBOUNDED'} ${precedes ? 'PRECEDING' : 'FOLLOWING'}`;
    };
    const start = bound(startOffset, 1);
    return [
      has('rows') ? 'ROWS' : has('groups') ? 'GROUPS' : 'RANGE',
      has('between') ? `BETWEEN ${start} AND ${bound(endOffset, 2)}` : start,
      has('excludeRow') && 'EXCLUDE CURRENT ROW',
      has('excludeGroup') && 'EXCLUDE GROUP',
      has('excludeTies') && 'EXCLUDE TIES',
    ]
      .filter(Boolean)
      .join(' ');
  }
}
