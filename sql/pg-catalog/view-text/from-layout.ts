/** Names the sources of one query, labels their columns, and lays out its FROM clause. */
import type { JoinExpr, Node, RangeFunction, RangeVar } from '@pgsql/types';
import { beside, bindFrom, type BoundItem } from '../../binder/bind-from.ts';
import { splitUnnest } from '../../binder/from-function.ts';
import { mergeColumns, sharedNames } from '../../binder/from-join.ts';
import { innerScope, type Names, type Scope, type Source } from '../../binder/scope.ts';
import { bodies, items } from '../../binder/syntax.ts';
import { bindTypeName } from '../../binder/type-name.ts';
import type { Frozen, FrozenRelation } from '../../binder/views.ts';
import { typeText } from '../../catalog/deparse.ts';
import { qualified, RelationNames } from '../../catalog/relation-names.ts';
import { extensionOfType } from '../../functions/extension-members.ts';
import { quoteIdentifier } from '../../identifiers.ts';
import { boolType } from '../../types/builtin.ts';
import type { ExpressionLayout, Page } from './expression-layout.ts';

const joinWords: Readonly<Record<string, string>> = {
  JOIN_INNER: 'JOIN',
  JOIN_LEFT: 'LEFT JOIN',
  JOIN_RIGHT: 'RIGHT JOIN',
  JOIN_FULL: 'FULL JOIN',
};

export const nameList = (list: readonly string[]): string =>
  `(${list.map(quoteIdentifier).join(', ')})`;

/** What a FROM clause needs of its query's layout. */
export interface Surroundings {
  readonly page: Page;
  /** The names of the sources of this query and those around it, which PostgreSQL keeps distinct. */
  readonly taken: Set<string>;
  readonly joinMargin: string;
  expressions(scope: Scope): ExpressionLayout;
  subquery(query: Node | undefined, scope: Scope): string;
}

interface Naming {
  readonly name: string;
  /** Set if they have to be listed. */
  readonly columns?: readonly string[];
}

function unused(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let repeat = 1; taken.has(name); repeat++) name = `${wanted.slice(0, 14)}_${repeat}`;
  taken.add(name);
  return name;
}

export class FromLayout {
  readonly names: Names;
  readonly #nodes: readonly Node[];
  readonly #outer: Scope;
  readonly #around: Surroundings;
  readonly #bound = new Map<Node, BoundItem>();
  readonly #namings = new Map<Node, Naming>();
  /** An aliased join shares its sides' columns, whose labels its condition needs back. */
  readonly #covered = new Map<Source, Map<number, string | undefined>>();

  constructor(nodes: readonly Node[], outer: Scope, around: Surroundings) {
    this.#nodes = nodes;
    this.#outer = outer;
    this.#around = around;
    this.names = bindFrom(nodes, outer, { bound: this.#bound });
    for (const node of nodes) this.#name(node);
  }

  /** Call once the query's other clauses are printed, since an aliased join is labelled anew here. */
  items(): string[] {
    return this.#nodes.map((node) => this.#item(node));
  }

  #of(node: Node | undefined): BoundItem {
    return this.#bound.get(node as Node) as BoundItem;
  }

  #name(node: Node): void {
    const { alias, frozen } = Object.values(node)[0] as Frozen<RangeVar, FrozenRelation>;
    const { page, taken } = this.#around;
    const { sources } = this.#of(node).item;
    if ('JoinExpr' in node) {
      const { larg, rarg, join_using_alias: usingAlias } = node.JoinExpr;
      for (const side of [larg, rarg]) this.#name(side as Node);
      if (!alias && !usingAlias) return;
    }
    const source = sources[sources.length - 1];
    const relation = frozen && page.execution.session.catalog.relation(frozen.id);
    const name = unused(alias?.aliasname ?? relation?.name ?? source.name, taken);
    page.sourceNames.set(source.columns, name);
    const seen = new Set<string>();
    const written = source.columns.map((column) =>
      page.listsColumns ? unused(column.name, seen) : column.name,
    );
    const isListed =
      alias?.colnames ?? written.some((each, at) => each !== source.columns[at].name);
    let naming: Naming = { name, columns: isListed ? written : undefined };
    let shown = written;
    if (relation && relation.kind !== 'sequence') {
      const positions = source.columns.map(({ access }) => access?.position ?? -1);
      const present = relation.columns.flatMap((column, at) =>
        'dropped' in column && column.dropped
          ? []
          : { now: column.name, old: written[positions.indexOf(at)] },
      );
      const isChanged = present.some(({ now, old }) => now !== old);
      if (isListed || (page.listsColumns && isChanged)) {
        const columns = present.map(
          ({ old }, at) => old ?? unused(`${name.slice(0, 12)} column ${at + 1}`, seen),
        );
        naming = { name, columns };
      } else shown = positions.map((at) => relation.columns[at]?.name);
    }
    this.#namings.set(node, naming);
    if (!('JoinExpr' in node) || alias) this.#label(source, name, shown);
  }

  #label(source: Source, name: string, shown: readonly string[]): void {
    const { labels } = this.#around.page;
    const before = new Map<number, string | undefined>();
    for (const [at, column] of [...source.columns, ...(source.hidden ?? [])].entries()) {
      const { expression } = column;
      if (expression.kind !== 'column' || before.has(expression.id)) continue;
      before.set(expression.id, labels.get(expression.id));
      const text = `${quoteIdentifier(name)}.${quoteIdentifier(shown[at] ?? column.name)}`;
      labels.set(expression.id, text);
    }
    this.#covered.set(source, before);
  }

  #alias(node: Node, always = false): string {
    const { name, columns } = this.#namings.get(node) as Naming;
    const list = columns ?? (always ? this.#of(node).item.columns.map((each) => each.name) : []);
    return ` ${quoteIdentifier(name)}${list.length > 0 ? nameList(list) : ''}`;
  }

  #item(node: Node): string {
    if ('JoinExpr' in node) return this.#join(node, node.JoinExpr);
    const lateralScope = innerScope(this.#outer, this.#of(node).lateral, 'FROM');
    if ('RangeFunction' in node) return this.#functions(node, node.RangeFunction, lateralScope);
    if (!('RangeSubselect' in node)) return this.#relation(node, bodies([node], 'RangeVar')[0]);
    const { lateral, subquery } = node.RangeSubselect;
    const text = this.#around.subquery(subquery, lateral ? lateralScope : this.#outer);
    return `${lateral ? 'LATERAL ' : ''}(${text})${this.#alias(node)}`;
  }

  #relation(node: Node, range: Frozen<RangeVar, FrozenRelation>): string {
    const { session } = this.#around.page.execution;
    const { name, columns } = this.#namings.get(node) as Naming;
    const relation = range.frozen && session.catalog.relation(range.frozen.id);
    const own = relation?.name ?? range.relname ?? '';
    let shown = [range.schemaname ?? [], own].flat().map(quoteIdentifier).join('.');
    if (relation) {
      let level: Scope | undefined = this.#outer;
      while (level && !level.commonTables?.has(own)) level = level.parent;
      shown = level
        ? qualified(session.catalog, relation)
        : new RelationNames(session).nameOf(relation.id);
    }
    return range.alias || columns || name !== own ? shown + this.#alias(node) : shown;
  }

  #functions(node: Node, range: RangeFunction, scope: Scope): string {
    const expressions = this.#around.expressions(scope);
    const calls = (range.functions ?? []).map(items).flatMap(([written, own]) =>
      splitUnnest(written).map((call) => {
        const definitions = own && 'List' in own ? ` AS ${this.#definitions(items(own))}` : '';
        const text = 'FuncCall' in call && expressions.call(call.FuncCall, true);
        if (text) return text + definitions;
        const value = expressions.bind(call);
        const plain = expressions.print(call);
        const isCall = /^[^'(:]+\(.*\)$/s.test(plain) && value.kind !== 'cast';
        return isCall ? plain : `CAST(${plain} AS ${typeText(value, this.#around.page.execution)})`;
      }),
    );
    const text =
      calls.length > 1 || range.is_rowsfrom ? `ROWS FROM(${calls.join(', ')})` : calls[0];
    const readsLeft = scope.sources.some(({ columns }) =>
      text.includes(`${this.#around.page.sourceNames.get(columns)}.`),
    );
    const alias = range.coldeflist
      ? ` ${quoteIdentifier((this.#namings.get(node) as Naming).name)}${this.#definitions(range.coldeflist)}`
      : this.#alias(node, true);
    return `${range.lateral || readsLeft ? 'LATERAL ' : ''}${text}${range.ordinality ? ' WITH ORDINALITY' : ''}${alias}`;
  }

  #definitions(list: readonly Node[]): string {
    const { execution } = this.#around.page;
    const columns = bodies(list, 'ColumnDef').map(
      ({ colname = '', typeName = {} }) =>
        `${quoteIdentifier(colname)} ${typeText(bindTypeName(typeName, execution.session), execution)}`,
    );
    return `(${columns.join(', ')})`;
  }

  #join(node: Node, join: JoinExpr): string {
    const { page, joinMargin } = this.#around;
    const { jointype = 'JOIN_INNER', larg, rarg, quals, alias } = join;
    for (const [id, text] of (alias && this.#covered.get(this.#of(node).item.sources[0])) ?? [])
      if (text !== undefined) page.labels.set(id, text);
    const grouped = (text: string): string => (page.pretty ? text : `(${text})`);
    const [left, right] = [this.#of(larg).item, this.#of(rarg).item];
    const expressions = this.#around.expressions(
      innerScope(this.#outer, beside(left, right), 'JOIN'),
    );
    const shared = sharedNames(join, left, right);
    // USING has no place for the schema of an extension's operator.
    const hidesOperator = left.columns.some(
      ({ name, expression }) => shared.includes(name) && extensionOfType(expression.type),
    );
    let condition = '';
    if (quals) condition = ` ON ${grouped(expressions.print(quals, boolType))}`;
    else if (hidesOperator && !alias && !join.join_using_alias) {
      condition = ` ON ${grouped(expressions.printBound(mergeColumns(join, left, right).condition))}`;
    } else if (shared.length > 0) {
      condition = ` USING ${nameList(shared)}${join.join_using_alias && !alias ? ` AS${this.#alias(node)}` : ''}`;
    } else if (jointype !== 'JOIN_INNER') condition = ' ON TRUE';
    const [first, second] = [this.#item(larg as Node), this.#item(rarg as Node)];
    const nests = page.pretty && rarg && 'JoinExpr' in rarg && !rarg.JoinExpr.alias;
    const word = condition ? joinWords[jointype] : 'CROSS JOIN';
    const text = `${first}${joinMargin}${word} ${nests ? `(${second})` : second}${condition}`;
    return alias ? `(${text})${this.#alias(node)}` : grouped(text);
  }
}
