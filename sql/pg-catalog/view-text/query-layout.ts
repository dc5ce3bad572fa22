/** Lays out the clauses of one query as PostgreSQL does. */
import type { LockingClause, Node, SelectStmt, WithClause } from '@pgsql/types';
import { bindSelectStatement, sidesOf } from '../../binder/bind-query.ts';
import { bindTargets } from '../../binder/bind-select.ts';
import { windowsOf } from '../../binder/bind-window.ts';
import { bindWith } from '../../binder/bind-with.ts';
import { settled } from '../../binder/coerce.ts';
import { innerScope, noNames, type Scope } from '../../binder/scope.ts';
import { bodies, items, names } from '../../binder/syntax.ts';
import { quoteIdentifier } from '../../identifiers.ts';
import { boolType, int8Type } from '../../types/builtin.ts';
import type { SqlType } from '../../types/type.ts';
import { ExpressionLayout, type Page, sortSuffix } from './expression-layout.ts';
import { FromLayout, nameList } from './from-layout.ts';

const step = 8;
/** A longer target is sorted or grouped by its position. */
const repeatedLengthMax = 2000;
const lockWords: Readonly<Record<string, string>> = {
  LCS_FORKEYSHARE: 'KEY SHARE',
  LCS_FORSHARE: 'SHARE',
  LCS_FORNOKEYUPDATE: 'NO KEY UPDATE',
  LCS_FORUPDATE: 'UPDATE',
  LockWaitError: ' NOWAIT',
  LockWaitSkip: ' SKIP LOCKED',
};
const groupingWords: Readonly<Record<string, string>> = {
  GROUPING_SET_ROLLUP: 'ROLLUP',
  GROUPING_SET_CUBE: 'CUBE',
  GROUPING_SET_SETS: 'GROUPING SETS ',
};

export interface Result {
  /** The view's, which the query's own give way to. */
  readonly names?: readonly string[];
  /** What untyped literals become. */
  readonly types?: readonly SqlType[];
  /** Nothing reads the names, so a column need not be given one. */
  readonly anonymous?: boolean;
}

/** What GROUP BY and ORDER BY can name. */
interface Target {
  readonly name: string;
  readonly text: string;
  readonly keyText: string;
}

export class QueryLayout {
  readonly #page: Page;
  readonly #indent: number;
  readonly #taken: Set<string>;
  #scope: Scope;

  constructor(page: Page, outer: Scope, indent: number, taken: ReadonlySet<string>) {
    this.#page = page;
    this.#scope = outer;
    this.#indent = indent;
    this.#taken = new Set(taken);
  }

  query(node: Node | undefined, result: Result = {}): string {
    const [select] = bodies(node && [node], 'SelectStmt');
    const outer = (this.#scope = bindWith(select.withClause, this.#scope));
    const body =
      select.larg || select.valuesLists
        ? this.#combined(select, result)
        : this.#select(select, result);
    const { limitOffset, limitCount } = select;
    const count = limitCount && this.#expressions().print(limitCount, int8Type);
    const ties = select.limitOption === 'LIMIT_OPTION_WITH_TIES';
    return (
      this.#with(select.withClause, outer) +
      body +
      this.#clause(1, 'OFFSET', limitOffset && [this.#expressions().print(limitOffset, int8Type)]) +
      this.#clause(
        1,
        ties ? 'FETCH FIRST' : 'LIMIT',
        count ? [ties ? `(${count}) ROWS WITH TIES` : count] : [],
      ) +
      bodies(select.lockingClause, 'LockingClause')
        .map((each) => this.#locking(each))
        .join('')
    );
  }

  #expressions(scope = this.#scope): ExpressionLayout {
    return new ExpressionLayout(this.#page, scope, this.#indent + step, (query, around) =>
      this.#nested(around).query(query, { anonymous: true }),
    );
  }

  #nested(scope: Scope, indent = this.#indent + step): QueryLayout {
    return new QueryLayout(this.#page, scope, indent, this.#taken);
  }

  #line(more: number): string {
    return `\n${' '.repeat(this.#indent + more)}`;
  }

  #clause(indent: number, word: string, parts: readonly string[] = []): string {
    if (parts.length === 0) return '';
    return `${this.#line(indent)}${word}${parts[0].startsWith('\n') ? '' : ' '}${parts.join(', ')}`;
  }

  #with(clause: WithClause | undefined, scope: Scope): string {
    if (!clause) return '';
    const all = [...(scope.commonTables ?? [])];
    const tables = bodies(clause.ctes, 'CommonTableExpr').map((table, at) => {
      const columns = table.aliascolnames ? nameList(names(table.aliascolnames)) : '';
      const mode = {
        CTEMaterializeAlways: 'MATERIALIZED ',
        CTEMaterializeNever: 'NOT MATERIALIZED ',
        CTEMaterializeDefault: '',
      }[table.ctematerialized ?? 'CTEMaterializeDefault'];
      const seen = clause.recursive ? scope : { ...scope, commonTables: new Map(all.slice(0, at)) };
      const body = this.#line(step) + this.#nested(seen).query(table.ctequery) + this.#line(step);
      return `${quoteIdentifier(table.ctename ?? '')}${columns} AS ${mode}(${body})`;
    });
    return ` WITH ${clause.recursive ? 'RECURSIVE ' : ''}${tables.join(', ')}${this.#line(0)}`;
  }

  /** A set operation or VALUES. ORDER BY sees only its result. */
  #combined(select: SelectStmt, result: Result): string {
    const { withClause: _with, sortClause: _sort, ...unsorted } = select;
    const { columns } = bindSelectStatement(unsorted, this.#scope);
    const types = columns.map(({ expression }) => expression.type);
    const body = select.larg
      ? this.#setOperation(select, { ...result, types })
      : this.#values(select.valuesLists ?? [], types);
    const targets = columns.map(({ name, expression }, at) => {
      if (expression.kind === 'column') this.#page.labels.set(expression.id, quoteIdentifier(name));
      return { name, text: '', keyText: String(at + 1) };
    });
    this.#scope = innerScope(this.#scope, { sources: [], columns }, 'ORDER BY');
    return body + this.#orderBy(select, targets);
  }

  #values(lists: readonly Node[], types: readonly SqlType[]): string {
    const expressions = this.#expressions(innerScope(this.#scope, noNames, 'VALUES'));
    const rows = lists.map((row) =>
      items(row)
        .flatMap((each) => expressions.items(each))
        .map((value, at) => expressions.printBound(value.resolve?.(types[at]) ?? value)),
    );
    return ` VALUES ${rows.map((row) => `(${row.join(',')})`).join(', ')}`;
  }

  #setOperation(select: SelectStmt, result: Result): string {
    const side = (part: SelectStmt, at: number): string => {
      const own = { ...result, anonymous: result.anonymous || at > 0 };
      const print = (indent: number): string =>
        this.#nested(this.#scope, indent).query({ SelectStmt: part }, own);
      const chains = at === 0 && part.op === select.op && part.all === select.all;
      if (
        part.withClause ??
        part.sortClause ??
        part.limitCount ??
        part.limitOffset ??
        part.lockingClause
      )
        return `(${print(this.#indent)})`;
      if (!part.larg || chains) return print(this.#indent);
      return `(${this.#line(step)}${print(this.#indent + step)}${this.#line(0)})`;
    };
    const word = `${select.op?.slice('SETOP_'.length)}${select.all ? ' ALL' : ''}`;
    return sidesOf(select)
      .map(side)
      .join(this.#line(0) + word + this.#line(0));
  }

  #select(select: SelectStmt, result: Result): string {
    const from = new FromLayout(select.fromClause ?? [], this.#scope, {
      page: this.#page,
      taken: this.#taken,
      joinMargin: this.#line(5),
      expressions: (scope) => this.#expressions(scope),
      subquery: (query, scope) => this.#nested(scope).query(query),
    });
    this.#scope = { ...innerScope(this.#scope, from.names, 'SELECT'), windows: windowsOf(select) };
    const expressions = this.#expressions();
    const targets = this.#targets(select, result);
    const { distinctClause: distinct, whereClause, havingClause } = select;
    const on = distinct
      ?.filter((node) => Object.keys(node).length > 0)
      .map((node) => this.#key(node, targets));
    const windows = bodies(select.windowClause, 'WindowDef').map(
      (window) => `${quoteIdentifier(window.name ?? '')} AS ${expressions.window(window)}`,
    );
    const groups = select.groupClause?.map((node) => this.#group(node, targets));
    const rest =
      this.#clause(2, 'WHERE', whereClause && [expressions.print(whereClause, boolType)]) +
      this.#clause(2, select.groupDistinct ? 'GROUP BY DISTINCT' : 'GROUP BY', groups) +
      this.#clause(1, 'HAVING', havingClause && [expressions.print(havingClause, boolType)]) +
      this.#clause(2, 'WINDOW', windows) +
      this.#orderBy(select, targets);
    const sources = from.items();
    return (
      ` SELECT${on ? ' DISTINCT' : ''}${on?.length ? ` ON (${on.join(', ')})` : ''}` +
      targets
        .map(({ text }, at) => (text.startsWith('\n') ? '' : at > 0 ? this.#line(4) : ' ') + text)
        .join(',') +
      (sources.length > 0 ? `${this.#line(3)}FROM ${sources.join(`,${this.#line(4)}`)}` : '') +
      rest
    );
  }

  #targets({ targetList = [] }: SelectStmt, result: Result): Target[] {
    const expressions = this.#expressions();
    const written = targetList.flatMap((target) => {
      const [{ val }] = bodies([target], 'ResTarget');
      const own = bindTargets([target], expressions.permissiveScope());
      return expressions.items(val).map((value, at) => ({ name: own[at].name, value, node: val }));
    });
    const keys = new Set<string>();
    return written.map(({ name, value, node }, at) => {
      const type = result.types?.[at];
      const text = expressions.printBound((type && value.resolve?.(type)) ?? settled(value));
      const label = quoteIdentifier(result.names?.[at] ?? name);
      const isColumn = node && 'ColumnRef' in node && value.kind === 'column';
      const implied = isColumn
        ? text.endsWith(`.${label}`)
        : result.anonymous && label === '"?column?"';
      // Two targets may be written alike, and then only a position tells them apart.
      const keyText =
        keys.has(text) || text.length > repeatedLengthMax || this.#page.listsColumns
          ? String(at + 1)
          : expressions.asKey(text, node);
      keys.add(text);
      return { name, text: implied ? text : `${text} AS ${label}`, keyText };
    });
  }

  #group(node: Node, targets: readonly Target[]): string {
    const list = (parts: readonly Node[] = []): string =>
      `(${parts.map((part) => this.#group(part, targets)).join(', ')})`;
    if ('GroupingSet' in node) {
      const { kind = '', content } = node.GroupingSet;
      const single = (part: Node): boolean => !('GroupingSet' in part || 'RowExpr' in part);
      const wrap = (part: Node): string =>
        single(part) ? list([part]) : this.#group(part, targets);
      const parts =
        kind === 'GROUPING_SET_SETS' ? `(${content?.map(wrap).join(', ')})` : list(content);
      return (groupingWords[kind] ?? '') + parts;
    }
    if ('RowExpr' in node && node.RowExpr.row_format === 'COERCE_IMPLICIT_CAST')
      return list(node.RowExpr.args);
    return this.#key(node, targets, true);
  }

  #orderBy({ sortClause }: SelectStmt, targets: readonly Target[]): string {
    const keys = bodies(sortClause, 'SortBy').map(
      (by) => this.#key(by.node, targets) + sortSuffix(by),
    );
    return this.#clause(2, 'ORDER BY', keys);
  }

  #key(node: Node | undefined, targets: readonly Target[], inputFirst = false): string {
    const position = node && 'A_Const' in node ? node.A_Const.ival?.ival : undefined;
    if (position) return targets[position - 1].keyText;
    const path = node && 'ColumnRef' in node ? names(node.ColumnRef.fields) : [];
    const isInput = inputFirst && this.#scope.columns.some(({ name }) => name === path[0]);
    const target =
      path.length === 1 && !isInput ? targets.find(({ name }) => name === path[0]) : undefined;
    const expressions = this.#expressions();
    return target?.keyText ?? expressions.asKey(expressions.print(node), node);
  }

  #locking({
    strength = 'LCS_FORUPDATE',
    waitPolicy = 'LockWaitBlock',
    lockedRels,
  }: LockingClause): string {
    const named = bodies(lockedRels, 'RangeVar').map(({ relname = '' }) => {
      const source = this.#scope.sources.find(({ name }) => name === relname);
      return quoteIdentifier((source && this.#page.sourceNames.get(source.columns)) ?? relname);
    });
    const of = named.length > 0 ? ` OF ${named.join(', ')}` : '';
    return `${this.#line(1)}FOR ${lockWords[strength]}${of}${lockWords[waitPolicy] ?? ''}`;
  }
}
