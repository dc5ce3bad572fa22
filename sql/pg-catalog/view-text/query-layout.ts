/** Lays out the clauses of one query as PostgreSQL does. Throws 0A000 for a form that it lacks. */
import type { JoinExpr, Node, RangeVar, SelectStmt, WithClause } from '@pgsql/types';
import { bindFrom } from '../../binder/bind-from.ts';
import { bindTargets } from '../../binder/bind-select.ts';
import { bindWith } from '../../binder/bind-with.ts';
import { innerScope, type NamedColumn, type Scope, type Source } from '../../binder/scope.ts';
import { bodies, items, names, rejectUnknown } from '../../binder/syntax.ts';
import type { Frozen, FrozenRelation } from '../../binder/views.ts';
import { RelationNames } from '../../catalog/relation-names.ts';
import { unsupported } from '../../errors.ts';
import { quoteIdentifier } from '../../identifiers.ts';
import type { SqlType } from '../../types/type.ts';
import { ExpressionLayout, type Page, sortSuffix } from './expression-layout.ts';

const step = 8;
const what = 'this layout';
const clauses =
  'distinctClause targetList fromClause whereClause groupClause havingClause valuesLists sortClause limitOffset limitCount limitOption withClause op all larg rarg'.split(
    ' ',
  );
const joinWords: Readonly<Record<string, string>> = {
  JOIN_INNER: 'JOIN',
  JOIN_LEFT: 'LEFT JOIN',
  JOIN_RIGHT: 'RIGHT JOIN',
  JOIN_FULL: 'FULL JOIN',
};

interface Result {
  /** The view's, which the query's own names and untyped literals give way to. */
  readonly columns?: readonly { readonly name: string; readonly type: SqlType }[];
  /** Nothing reads the names, so a column need not be given one. */
  readonly anonymous?: boolean;
}

/** What GROUP BY and ORDER BY can name. */
interface Target {
  readonly name: string;
  readonly text: string;
  readonly keyText: string;
}

const nameList = (list: readonly string[]): string => `(${list.map(quoteIdentifier).join(', ')})`;

export class QueryLayout {
  readonly #page: Page;
  readonly #indent: number;
  /** The names of the sources of this query and those around it, which PostgreSQL keeps distinct. */
  readonly #taken: Set<string>;
  /** By the name that the query was written with. */
  readonly #sources = new Map<string, { source: Source; name: string }>();
  #scope: Scope;

  constructor(page: Page, outer: Scope, indent: number, taken: ReadonlySet<string>) {
    this.#page = page;
    this.#scope = outer;
    this.#indent = indent;
    this.#taken = new Set(taken);
  }

  query(node: Node | undefined, result: Result = {}): string {
    const [select] = bodies(node && [node], 'SelectStmt');
    rejectUnknown(select, clauses, what);
    if (select.limitOption === 'LIMIT_OPTION_WITH_TIES') throw unsupported(what);
    const outer = bindWith(select.withClause, this.#scope);
    const from = bindFrom(select.fromClause, outer);
    this.#scope = innerScope(outer, from, 'SELECT');
    for (const item of select.fromClause ?? []) this.#nameSources(item);
    const limits = (word: string, value?: Node): string =>
      value ? `${this.#line(1)}${word} ${this.#expressions.print(value)}` : '';
    return (
      this.#with(select.withClause, outer) +
      (select.larg ? this.#setOperation(select, result) : this.#select(select, result, outer)) +
      limits('OFFSET', select.limitOffset) +
      limits('LIMIT', select.limitCount)
    );
  }

  get #expressions(): ExpressionLayout {
    return new ExpressionLayout(this.#page, this.#scope, this.#indent + step, (query) =>
      this.#nested(this.#scope).query(query, { anonymous: true }),
    );
  }

  #nested(scope: Scope, indent = this.#indent + step): QueryLayout {
    return new QueryLayout(this.#page, scope, indent, this.#taken);
  }

  #line(more: number): string {
    return `\n${' '.repeat(this.#indent + more)}`;
  }

  #with(clause: WithClause | undefined, scope: Scope): string {
    if (!clause) return '';
    const tables = bodies(clause.ctes, 'CommonTableExpr').map((table) => {
      const columns = table.aliascolnames ? nameList(names(table.aliascolnames)) : '';
      const mode = {
        CTEMaterializeAlways: 'MATERIALIZED ',
        CTEMaterializeNever: 'NOT MATERIALIZED ',
        CTEMaterializeDefault: '',
      }[table.ctematerialized ?? 'CTEMaterializeDefault'];
      const body = this.#line(step) + this.#nested(scope).query(table.ctequery) + this.#line(step);
      return `${quoteIdentifier(table.ctename ?? '')}${columns} AS ${mode}(${body})`;
    });
    return ` WITH ${clause.recursive ? 'RECURSIVE ' : ''}${tables.join(', ')}${this.#line(0)}`;
  }

  #setOperation(select: SelectStmt, result: Result): string {
    if (select.sortClause) throw unsupported(what);
    const side = (part: SelectStmt = {}, isLeft: boolean): string => {
      const own = { ...result, anonymous: result.anonymous || !isLeft };
      const print = (indent: number): string =>
        this.#nested(this.#scope, indent).query({ SelectStmt: part }, own);
      const chains = isLeft && part.op === select.op && part.all === select.all;
      if (part.withClause ?? part.sortClause ?? part.limitCount ?? part.limitOffset)
        return `(${print(this.#indent)})`;
      if (!part.larg || chains) return print(this.#indent);
      return `(${this.#line(step)}${print(this.#indent + step)}${this.#line(0)})`;
    };
    const word = `${select.op?.slice('SETOP_'.length)}${select.all ? ' ALL' : ''}`;
    return (
      side(select.larg, true) + this.#line(0) + word + this.#line(0) + side(select.rarg, false)
    );
  }

  #select(select: SelectStmt, result: Result, outer: Scope): string {
    const expressions = this.#expressions;
    if (select.valuesLists) {
      if (select.sortClause || result.columns) throw unsupported(what);
      const rows = select.valuesLists.map((row) =>
        items(row).map((each) => expressions.print(each)),
      );
      return ` VALUES ${rows.map((row) => `(${row.join(',')})`).join(', ')}`;
    }
    const targets = this.#targets(select, result);
    const key = (node: Node | undefined, inputFirst = false): string =>
      this.#key(node, targets, inputFirst);
    const { distinctClause: distinct, whereClause, havingClause } = select;
    const on = distinct?.filter((node) => Object.keys(node).length > 0).map((node) => key(node));
    const clause = (indent: number, word: string, parts: readonly string[] = []): string =>
      parts.length > 0
        ? `${this.#line(indent)}${word} ${parts.join(', ')}`.replace(/^(\s*[A-Z ]+) \n/, '$1\n')
        : '';
    const from = (select.fromClause ?? []).map((item) => this.#fromItem(item, outer));
    return (
      ` SELECT${on ? ' DISTINCT' : ''}${on?.length ? ` ON (${on.join(', ')})` : ''}` +
      targets
        .map(({ text }, at) => (text.startsWith('\n') ? '' : at > 0 ? this.#line(4) : ' ') + text)
        .join(',') +
      (from.length > 0 ? `${this.#line(3)}FROM ${from.join(`,${this.#line(4)}`)}` : '') +
      clause(2, 'WHERE', whereClause && [expressions.print(whereClause)]) +
      clause(
        2,
        'GROUP BY',
        select.groupClause?.map((node) => key(node, true)),
      ) +
      clause(1, 'HAVING', havingClause && [expressions.print(havingClause)]) +
      clause(
        2,
        'ORDER BY',
        bodies(select.sortClause, 'SortBy').map((by) => key(by.node) + sortSuffix(by)),
      )
    );
  }

  #targets({ targetList = [] }: SelectStmt, { columns, anonymous }: Result): Target[] {
    const expressions = this.#expressions;
    const written = targetList.flatMap((target): { column: NamedColumn; node?: Node }[] => {
      const [{ val }] = bodies([target], 'ResTarget');
      const node = val && !('ColumnRef' in val) ? val : undefined;
      return bindTargets([target], expressions.permissiveScope()).map((column) => ({
        column,
        node,
      }));
    });
    return written.map(({ column, node }, at) => {
      const text = node
        ? expressions.print(node, columns?.[at].type)
        : expressions.printBound(column.expression);
      const name = quoteIdentifier(columns?.[at].name ?? column.name);
      const implied = node ? anonymous && name === '"?column?"' : text.endsWith(`.${name}`);
      return {
        name: column.name,
        text: implied ? text : `${text} AS ${name}`,
        keyText: node ? expressions.printKey(node) : text,
      };
    });
  }

  #key(node: Node | undefined, targets: readonly Target[], inputFirst: boolean): string {
    const position = node && 'A_Const' in node ? node.A_Const.ival?.ival : undefined;
    if (position) return targets[position - 1].keyText;
    const path = node && 'ColumnRef' in node ? names(node.ColumnRef.fields) : [];
    const isInput = inputFirst && this.#scope.columns.some(({ name }) => name === path[0]);
    const target =
      path.length === 1 && !isInput ? targets.find(({ name }) => name === path[0]) : undefined;
    return target?.keyText ?? this.#expressions.printKey(node);
  }

  /** Chooses the name of each source, and labels its columns by their present names. */
  #nameSources(item: Node | undefined): void {
    if (item && 'JoinExpr' in item) {
      for (const side of [item.JoinExpr.larg, item.JoinExpr.rarg]) this.#nameSources(side);
      return;
    }
    const { alias, frozen, relname } = Object.values(item ?? {})[0] as Frozen<
      RangeVar,
      FrozenRelation
    >;
    const written = alias?.aliasname ?? relname;
    const source = this.#scope.sources.find((each) => each.name === written);
    if (!source || this.#sources.has(source.name)) throw unsupported(what);
    const relation = frozen && this.#page.execution.session.catalog.relation(frozen.id);
    const wanted = alias?.aliasname ?? relation?.name ?? source.name;
    let name = wanted;
    for (let repeat = 1; this.#taken.has(name); repeat++) name = `${wanted}_${repeat}`;
    this.#taken.add(name);
    this.#sources.set(source.name, { source, name });
    const present =
      relation && relation.kind !== 'sequence' && !alias?.colnames ? relation.columns : undefined;
    for (const { expression, access, name: old } of source.columns.toReversed()) {
      if (expression.kind !== 'column') continue;
      const column = (access && present?.[access.position].name) ?? old;
      this.#page.labels.set(expression.id, `${quoteIdentifier(name)}.${quoteIdentifier(column)}`);
    }
  }

  #fromItem(item: Node | undefined, outer: Scope): string {
    if (!item) throw unsupported(what);
    if ('JoinExpr' in item) return this.#join(item.JoinExpr, outer);
    const {
      alias,
      frozen,
      schemaname,
      relname = '',
    } = Object.values(item)[0] as Frozen<RangeVar, FrozenRelation>;
    const { source, name } = this.#sources.get(alias?.aliasname ?? relname) as {
      source: Source;
      name: string;
    };
    const columns = nameList(source.columns.map((column) => column.name));
    const label = ` ${quoteIdentifier(name)}${alias?.colnames ? columns : ''}`;
    if ('RangeSubselect' in item) {
      const { lateral, subquery } = item.RangeSubselect;
      return `${lateral ? 'LATERAL ' : ''}(${this.#nested(lateral ? this.#scope : outer).query(subquery)})${label}`;
    }
    if ('RangeFunction' in item) {
      rejectUnknown(item.RangeFunction, ['functions', 'alias', 'lateral', 'ordinality'], what);
      const { functions = [], lateral, ordinality } = item.RangeFunction;
      const call = this.#expressions.print(items(functions[0])[0]);
      const readsLeft = [...this.#sources.values()].some((each) => call.includes(`${each.name}.`));
      return `${lateral || readsLeft ? 'LATERAL ' : ''}${call}${ordinality ? ' WITH ORDINALITY' : ''} ${quoteIdentifier(name)}${columns}`;
    }
    const { session } = this.#page.execution;
    const own = frozen ? session.catalog.relation(frozen.id).name : relname;
    const shown = frozen
      ? new RelationNames(session).nameOf(frozen.id)
      : [schemaname ?? [], relname].flat().map(quoteIdentifier).join('.');
    return alias || name !== own ? shown + label : shown;
  }

  #join(join: JoinExpr, outer: Scope): string {
    rejectUnknown(join, ['jointype', 'larg', 'rarg', 'quals', 'usingClause'], what);
    const { jointype = 'JOIN_INNER', larg, rarg, quals, usingClause } = join;
    const grouped = (text: string): string => (this.#page.pretty ? text : `(${text})`);
    const [left, right] = [this.#fromItem(larg, outer), this.#fromItem(rarg, outer)];
    const nests = this.#page.pretty && rarg && 'JoinExpr' in rarg;
    const condition = quals
      ? ` ON ${grouped(this.#expressions.print(quals))}`
      : usingClause && ` USING ${nameList(names(usingClause))}`;
    const word = condition ? joinWords[jointype] : 'CROSS JOIN';
    return grouped(
      `${left}${this.#line(5)}${word} ${nests ? `(${right})` : right}${condition ?? ''}`,
    );
  }
}
