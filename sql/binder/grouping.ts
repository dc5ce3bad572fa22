import { SqlError } from '../errors.ts';
import { referencedColumns, rewrite } from './expression-tools.ts';
import type { ColumnId, ColumnReference, Expression } from './expression.ts';
import { definedColumns, freeColumns, scanIds } from './relation-tools.ts';
import type { AggregateCall, Relation } from './relation.ts';
import type { Scope } from './scope.ts';

/** Turns expressions over a query's input rows into expressions over its groups. */
export class Grouping {
  readonly #scope: Scope;
  readonly #keys: readonly Expression[];
  readonly #inputColumns: ReadonlySet<ColumnId>;
  readonly #input: Relation;
  readonly #groups: readonly ColumnReference[];
  readonly #calls: readonly AggregateCall[];
  readonly #carried = new Set<ColumnId>();
  readonly #rewritten = new Map<Expression, Expression>();

  constructor(
    input: Relation,
    keys: readonly Expression[],
    calls: readonly AggregateCall<Expression>[],
    scope: Scope,
  ) {
    this.#scope = scope;
    this.#keys = keys;
    this.#inputColumns = definedColumns(input);
    const callInputs = calls.flatMap(({ args, filter, order }) => [
      ...args,
      ...(filter ? [filter] : []),
      ...order.map(({ key }) => key),
    ]);
    const expressions = [...keys, ...callInputs];
    const { relation, columns } = scope.statement.project(input, expressions);
    const columnOf = (value: Expression): ColumnReference => columns[expressions.indexOf(value)];
    this.#input = relation;
    this.#groups = columns.slice(0, keys.length);
    this.#calls = calls.map((call) => ({
      ...call,
      args: call.args.map(columnOf),
      filter: call.filter && columnOf(call.filter),
      order: call.order.map((by) => ({ ...by, key: columnOf(by.key) })),
    }));
  }

  /** Call last: rewriting finds the columns that must be carried along. */
  relation(): Relation {
    const carried = [...this.#carried];
    return {
      kind: 'aggregate',
      input: this.#input,
      groups: this.#groups,
      calls: this.#calls,
      carried,
    };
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
    if (index >= 0) return this.#groups[index];
    if (part.kind === 'column' && !this.#admit(part.id)) {
      const { label, location } = this.#describe(part, part.id);
      const message = `column "${label}" must appear in the GROUP BY clause or be used in an aggregate function`;
      throw new SqlError('42803', message, { location });
    }
    const outer = part.kind === 'subquery' ? freeColumns(part.relation) : [];
    const refused = outer.find((id) => !this.#admit(id));
    if (refused === undefined) return undefined;
    const { label, location } = this.#describe(part, refused);
    const message = `subquery uses ungrouped column "${label}" from outer query`;
    throw new SqlError('42803', message, { location });
  }

  #isGroup(id: ColumnId): boolean {
    return this.#groups.some((group) => group.id === id);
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
