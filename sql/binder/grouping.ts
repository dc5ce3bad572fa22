import { SqlError, unsupported } from '../errors.ts';
import { referencedColumns, rewrite } from './expression-tools.ts';
import type { ColumnId, ColumnReference, Expression } from './expression.ts';
import { type GroupBy, groupingMask, overSets } from './grouping-sets.ts';
import { definedColumns, freeColumns, scanIds } from './relation-tools.ts';
import type { Aggregate, AggregateCall, Relation } from './relation.ts';
import type { Scope } from './scope.ts';

/** Turns expressions over a query's input rows into expressions over its groups. */
export class Grouping {
  readonly #scope: Scope;
  readonly #keys: readonly Expression[];
  readonly #inputColumns: ReadonlySet<ColumnId>;
  readonly #aggregate: Aggregate;
  /** What each use of GROUPING stands for. */
  readonly #masks = new Map<ColumnId, Expression>();
  readonly #carried = new Set<ColumnId>();
  readonly #rewritten = new Map<Expression, Expression>();

  constructor(
    input: Relation,
    groupBy: GroupBy,
    calls: readonly AggregateCall<Expression>[],
    scope: Scope,
  ) {
    const { keys, sets } = groupBy;
    const { statement, groupings = [] } = scope;
    this.#scope = scope;
    this.#keys = keys;
    this.#inputColumns = definedColumns(input);
    const callInputs = calls.flatMap(({ args, filter, order }) => [
      ...args,
      ...(filter ? [filter] : []),
      ...order.map(({ key }) => key),
    ]);
    const expressions = [...keys, ...callInputs];
    const { relation, columns } = statement.project(input, expressions);
    const columnOf = (value: Expression): ColumnReference => columns[expressions.indexOf(value)];
    const groups = columns.slice(0, keys.length);
    const bound = calls.map((call) => ({
      ...call,
      args: call.args.map(columnOf),
      filter: call.filter && columnOf(call.filter),
      order: call.order.map((by) => ({ ...by, key: columnOf(by.key) })),
    }));
    const plain: Aggregate = {
      kind: 'aggregate',
      input: relation,
      groups,
      calls: bound,
      carried: [],
    };
    this.#aggregate = sets.length > 1 ? overSets(plain, sets, statement) : plain;
    const set = this.#aggregate.groups.at(keys.length);
    for (const call of groupings)
      this.#masks.set(call.column.id, groupingMask(call, groupBy, set, statement));
  }

  /** Call last: rewriting finds the columns that must be carried along. */
  relation(): Relation {
    return { ...this.#aggregate, carried: [...this.#carried] };
  }

  /** Gives the same object for the same object, as sorting tells targets by identity. */
  rewrite(expression: Expression): Expression {
    const result =
      this.#rewritten.get(expression) ?? rewrite(expression, (part) => this.#part(part));
    this.#rewritten.set(expression, result);
    return result;
  }

  #part(part: Expression): Expression | undefined {
    const index = this.#keys.findIndex((key) => this.#scope.statement.same(key, part));
    if (index >= 0) return this.#aggregate.groups[index];
    if (part.kind === 'column' && this.#masks.has(part.id)) return this.#masks.get(part.id);
    if (part.kind === 'column' && !this.#admit(part.id)) {
      const { label, location } = this.#describe(part, part.id);
      const message = `column "${label}" must appear in the GROUP BY clause or be used in an aggregate function`;
      throw new SqlError('42803', message, { location });
    }
    const outer = part.kind === 'subquery' ? freeColumns(part.relation) : [];
    const refused = outer.find((id) => !this.#admit(id));
    if (refused === undefined) return undefined;
    const { label, location } = this.#describe(part, refused);
    if (this.#keys.some((key) => key.kind === 'column' && key.id === refused)) {
      throw unsupported('a subquery that reads a key of several grouping sets', location);
    }
    const message = `subquery uses ungrouped column "${label}" from outer query`;
    throw new SqlError('42803', message, { location });
  }

  #isGroup(id: ColumnId): boolean {
    return this.#aggregate.groups.some((group) => group.id === id);
  }

  /** Whether a group has one value for the column. */
  #admit(id: ColumnId): boolean {
    if (!this.#inputColumns.has(id) || this.#isGroup(id)) return true;
    const scans = this.#scope.sources.flatMap((source) => source.scan ?? []);
    const scan = scans.find((one) => scanIds(one).includes(id));
    const keys = scan?.table.primaryKey?.keys.map((key) => key.expression);
    if (!scan || !keys) return false;
    const positions = [...referencedColumns(...keys)];
    if (!positions.every((position) => this.#isGroup(scan.columns[position].id))) return false;
    this.#scope.statement.recorder?.dependsOn(scan.table.primaryKey?.id ?? scan.table.id);
    this.#carried.add(id);
    return true;
  }

  #describe(part: Expression, id: ColumnId): { label: string; location?: number } {
    const { references } = this.#scope.statement;
    const uses = [...references].filter(([use]) => use.kind === 'column' && use.id === id);
    return references.get(part) ?? uses.at(-1)?.[1] ?? { label: '?column?' };
  }
}
