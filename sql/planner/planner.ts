import {
  and,
  conjuncts,
  constant,
  hasSubquery,
  isNull,
  isVolatile,
  not,
  referencedColumns,
  rewrite,
  sizeOf,
  withoutRelabeling,
} from '../binder/expression-tools.ts';
import type { ColumnId, ColumnReference, Expression } from '../binder/expression.ts';
import {
  definedColumns,
  freeColumns,
  idsOf,
  isVolatileRelation,
  scanIds,
} from '../binder/relation-tools.ts';
import {
  singleRow,
  type Aggregate,
  type CommonScan,
  type Extend,
  type Limit,
  type Projection,
  type Relation,
  type Scan,
  type Sort,
  type SystemScan,
} from '../binder/relation.ts';
import type { StatementContext } from '../binder/statement-context.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import { int8Type, unknownType } from '../types/builtin.ts';
import type { Value } from '../types/type.ts';
import { planScan } from './access-path.ts';
import { constraintsOn, readsAny } from './comparisons.ts';
import { Estimates } from './estimates.ts';
import { withHiddenRows } from './hidden-rows.ts';
import { orInverted } from './inverted-path.ts';
import { hashJoin, planJoin } from './joins.ts';
import type { Plan, PlanNode, Properties, Request } from './plan.ts';
import { partition, widened } from './requests.ts';
import { planLock, planModify } from './row-locks.ts';
import { planSemiJoins } from './semi-joins.ts';
import { sinkFilters } from './sink-filters.ts';
import { splitOr } from './split-or.ts';
import { planSystemScan } from './system-scan.ts';

/** By id, what an old snapshot may read of a table that has changed since; `null` for nothing. */
export type ReadableTables = ReadonlyMap<number, TableDescriptor | null>;

const stepsPerPlan = 4;
const unknownRows = 100;
const inlinedSizeMax = 200;
/** Each second try plans a relation again, which in nested queries would multiply. */
const secondTriesMax = 200;

/** Only the id counts where a column is passed on untouched. */
function passed(id: ColumnId): ColumnReference {
  return { kind: 'column', id, type: unknownType };
}

/** One pass from the top, which pushes down the needed columns, the filters and the wished order. */
export class Planner {
  readonly estimates: Estimates;
  readonly #statement: StatementContext;
  readonly #readable: ReadableTables | undefined;
  #secondTries = 0;

  constructor(statement: StatementContext, readable?: ReadableTables) {
    this.#statement = statement;
    this.#readable = readable;
    this.estimates = new Estimates(statement.session.catalog);
  }

  spend(steps: number): void {
    this.#statement.spend(steps);
  }

  /** Due before planning a relation in a second way. */
  mayTryAgain(): boolean {
    return ++this.#secondTries <= secondTriesMax;
  }

  same(left: Expression, right: Expression): boolean {
    return this.#statement.same(left, right);
  }

  /** The value in the statement being planned, if known. Other runs of the plan may have others. */
  peek(expression: Expression): Value | undefined {
    return this.#statement.slots.peek(withoutRelabeling(expression));
  }

  /** A plan whose rows are exactly the projection's columns. */
  projection({ relation, columns }: Projection, limit?: number): Plan {
    const ids = idsOf(columns);
    return this.#project(
      this.plan(relation, { needed: new Set(ids), filters: [], limit }),
      columns,
      ids,
    );
  }

  plan(relation: Relation, request: Request): Plan {
    this.#statement.spend(stepsPerPlan);
    switch (relation.kind) {
      case 'scan':
      case 'systemScan':
        return planSemiJoins(this, relation, request, (rest) =>
          this.#orHashed(relation, rest, (narrower) => this.scan(relation, narrower)),
        );
      case 'filter':
        return this.plan(relation.input, {
          ...request,
          filters: [...conjuncts(relation.condition), ...request.filters],
        });
      case 'extend':
        return this.#extend(relation, request);
      case 'join':
        return planJoin(this, relation, request);
      case 'aggregate':
        return this.#orHashed(relation, request, (narrower) => this.#aggregate(relation, narrower));
      case 'commonScan':
        return this.#commonScan(relation, request);
      case 'lock':
        return planLock(this, relation, request);
      case 'sort':
        return this.#sort(relation, request);
      case 'window':
      case 'distinct':
      case 'setOperation': {
        const [narrower, filters] = sinkFilters(relation, request.filters);
        return this.#filteredAbove(narrower, { ...request, filters });
      }
      case 'limit':
        if (!relation.barrier || relation.input.kind !== 'lock')
          return this.#filteredAbove(relation, request);
        return planLock(this, relation.input, request, true);
      default:
        return this.#filteredAbove(relation, request);
    }
  }

  #filteredAbove(relation: Barrier, request: Request): Plan {
    return this.#orHashed(relation, request, ({ needed, filters, limit }) => {
      const all = widened({ needed, filters: [], limit }, filters);
      return this.filter(this.#barrier(relation, all), filters);
    });
  }

  scan(scan: Scan | SystemScan, request: Request): Plan {
    if (scan.kind === 'systemScan') return planSystemScan(this, scan, request);
    const table = this.#readable?.get(scan.table.id);
    if (table !== null) {
      const readable = table ?? scan.table;
      const read = (part: Request): Plan =>
        orInverted(this, scan, readable, part, planScan(this, scan, readable, part));
      const stored = splitOr(this, scan, request, read(request), read);
      if (!table) return stored;
      const hidden = this.#statement.session.transaction.hiddenValues(keyspaceSpan(table.keyspace));
      return withHiddenRows(this, scan, request, hidden, stored);
    }
    const layout = scanIds(scan);
    return { kind: 'values', rows: 0, cost: 0, tuples: [], ids: layout, layout };
  }

  filter(input: Plan, conditions: readonly Expression[]): Plan {
    if (conditions.length === 0) return input;
    // Subqueries cost the most, so they come last.
    const condition = and(partition(conditions, (one) => !hasSubquery(one)).flat());
    const rows = Math.max(input.rows * this.estimates.selectivity(conditions), 1);
    const { layout, cost, ordered } = input;
    return { kind: 'filter', input, condition, layout, rows, cost, ordered };
  }

  /** The rows of each plan in turn, cut down to the columns `ids`. */
  appended(plans: readonly Plan[], ids: readonly ColumnId[]): Plan {
    const columns = ids.map(passed);
    const union = { kind: 'setOperation', operation: 'union', all: true, columns } as const;
    return plans
      .map((plan) => this.#project(plan, columns, ids))
      .reduce((left, right) => {
        const [rows, cost] = [left.rows + right.rows, left.cost + right.cost];
        return { ...union, left, right, layout: ids, rows, cost };
      });
  }

  /** Makes sure that each expression is a column of the plan. */
  withColumns(input: Plan, expressions: readonly Expression[]): [Plan, ColumnReference[]] {
    const added: Expression[] = [];
    const layout = [...input.layout];
    const columns = expressions.map(withoutRelabeling).map((expression) => {
      if (expression.kind === 'column' && layout.includes(expression.id)) return expression;
      const column = this.#statement.newColumn(expression);
      added.push(expression);
      layout.push(column.id);
      return column;
    });
    return [this.#project(input, [...input.layout.map(passed), ...added], layout), columns];
  }

  #project(input: Plan, expressions: readonly Expression[], layout: readonly ColumnId[]): Plan {
    const isPlain = expressions.every((expression) => expression.kind === 'column');
    if (isPlain && idsOf(expressions).join() === input.layout.join()) return { ...input, layout };
    const { rows, cost, ordered } = input;
    if (isPlain && input.kind === 'project' && new Set(idsOf(expressions)).size === layout.length) {
      const picked = expressions.map(
        (one) => input.expressions[input.layout.indexOf(one.id)] ?? one,
      );
      return { ...input, expressions: picked, layout };
    }
    return { kind: 'project', input, expressions, layout, rows, cost, ordered };
  }

  /** A node that passes on its input's rows, or some of them. */
  #over(input: Plan, node: PlanNode, rows = input.rows): Plan {
    return { ...node, layout: input.layout, rows, cost: input.cost + input.rows / 2 };
  }

  #sort({ input: below, keys }: Sort, request: Request): Plan {
    const { needed } = widened(
      request,
      keys.map((by) => by.key),
    );
    const sorted = (input: Plan): Plan =>
      input.ordered ? input : this.#over(input, { kind: 'sort', input, keys });
    const bringsEqualsTogether =
      below.kind === 'distinct' &&
      !below.adjacent &&
      request.filters.length === 0 &&
      below.keys.every((key) => keys.some((by) => by.key.id === key.id));
    if (!bringsEqualsTogether) {
      return { ...sorted(this.plan(below, { ...request, needed, order: keys })), ordered: false };
    }
    const all = this.plan(below.input, { needed, filters: [], order: keys });
    const rows = this.estimates.groups(below.keys, all.rows);
    const unique = (input: Plan, adjacent: boolean): Plan =>
      this.#over(input, { ...below, input, adjacent }, rows);
    // Hashing first pays only if it leaves much less to sort, or lets a limit shorten the sort.
    const sortsFirst = all.ordered || (request.limit === undefined && rows > all.rows / 2);
    const plan = sortsFirst ? unique(sorted(all), true) : sorted(unique(all, false));
    return { ...plan, ordered: false };
  }

  #extend({ input: below, columns }: Extend, request: Request): Plan {
    const isStable = columns.every(({ expression }) => !isVolatile(expression));
    const inlined = (filter: Expression): Expression =>
      rewrite(filter, (part) => {
        const source = columns.find(({ id }) => part.kind === 'column' && part.id === id);
        return source && !hasSubquery(source.expression) ? source.expression : undefined;
      });
    const own = new Set(idsOf(columns));
    // Through many levels a filter could double at each.
    const filters = request.filters.map((filter) => {
      const replaced = isStable ? inlined(filter) : filter;
      return replaced === filter || sizeOf(replaced) <= inlinedSizeMax ? replaced : filter;
    });
    const [above, pushed] = partition(filters, (filter) => readsAny(filter, own));
    const wanted = widened(request, above).needed;
    const computed = columns.filter(
      ({ id, expression }) => wanted.has(id) || isVolatile(expression),
    );
    const expressions = computed.map(({ expression }) => expression);
    const input = this.plan(below, {
      ...widened({ ...request, needed: wanted }, expressions),
      filters: pushed,
    });
    const kept = input.layout.filter((id) => wanted.has(id));
    const layout = [...kept, ...idsOf(computed)];
    return this.filter(this.#project(input, [...kept.map(passed), ...expressions], layout), above);
  }

  #aggregate(aggregate: Aggregate, request: Request): Plan {
    const { groups, carried, calls } = aggregate;
    const results = new Set(idsOf(calls));
    const [pushed, above] = partition(
      request.filters,
      (filter) => groups.length > 0 && !readsAny(filter, results) && !isVolatile(filter),
    );
    const read = calls.flatMap(({ args, filter, order }) =>
      [args, filter ?? [], order.map((by) => by.key)].flat(),
    );
    const needed = new Set([...idsOf(groups), ...carried, ...idsOf(read)]);
    const input =
      this.#extremeRows(aggregate, needed) ??
      this.plan(aggregate.input, { needed, filters: pushed });
    const rows = this.estimates.groups(groups, input.rows);
    const layout = [...idsOf(groups), ...carried, ...idsOf(calls)];
    return this.filter({ ...this.#over(input, { ...aggregate, input }, rows), layout }, above);
  }

  /** If every call is a `min` or `max` that an index can answer, the rows that decide them. */
  #extremeRows(
    { input, groups, calls }: Aggregate,
    needed: ReadonlySet<ColumnId>,
  ): Plan | undefined {
    const areExtremes = calls.every(
      ({ callee, filter }) => !filter && ['min', 'max'].includes(callee.routine.name),
    );
    if (groups.length > 0 || calls.length === 0 || !areExtremes) return undefined;
    if (isVolatileRelation(input)) return undefined;
    const [count, offset] = [constant(int8Type, 1), constant(int8Type, 0)];
    const firsts: Plan[] = [];
    for (const {
      callee,
      args: [key],
    } of calls) {
      const descending = callee.routine.name === 'max';
      const order = [{ key, descending, nullsFirst: descending }];
      const rows = this.plan(input, { needed, filters: [not(isNull(key))], order, limit: 1 });
      if (!rows.ordered) return undefined;
      firsts.push(this.#over(rows, { kind: 'limit', input: rows, count, offset }, 1));
    }
    return this.appended(firsts, [...needed]);
  }

  #commonScan(scan: CommonScan, request: Request): Plan {
    const { table, ids } = scan;
    if (table.inlinable && table.references === 1) {
      const columns = ids.map((id, index) => ({ id, expression: table.columns[index] }));
      return this.#extend({ kind: 'extend', input: table.relation, columns }, request);
    }
    const shared = {
      kind: 'sharedScan',
      table,
      layout: ids,
      rows: unknownRows,
      cost: unknownRows,
    } as const;
    return this.#orHashed(scan, request, ({ filters }) => this.filter(shared, filters));
  }

  /**
   * A relation that is searched by the values of an outer row, with no index to help, is hashed
   * once instead of being read again for each of those rows.
   */
  #orHashed(relation: Relation, request: Request, plan: (request: Request) => Plan): Plan {
    const direct = plan(request);
    const own = definedColumns(relation);
    const isCorrelated = (filter: Expression): boolean =>
      [...referencedColumns(filter)].some((id) => !own.has(id));
    const [correlated, filters] = partition(
      request.filters,
      (one) => isCorrelated(one) || isVolatile(one),
    );
    if (direct.kind !== 'filter' || isVolatileRelation(relation)) return direct;
    const remaining = conjuncts(direct.condition);
    const [unanswered] = partition(correlated, (filter) => remaining.includes(filter));
    const hashable = constraintsOn(unanswered, own).some(({ operator }) => operator === '=');
    if (!hashable || unanswered.length < correlated.length) return direct;
    if (!this.mayTryAgain()) return direct;
    const build = plan({ needed: widened(request, correlated).needed, filters });
    const probe = this.#barrier(singleRow, request);
    const join = hashJoin(this, 'inner', probe, build, correlated, freeColumns(relation));
    // The table is built once for an unknown number of outer rows. Charging the root of its cost
    // keeps a join above from choosing to read another table whole for each of them.
    return { ...join, rows: direct.rows, cost: direct.rows + Math.sqrt(join.cost) };
  }

  /** The relations that no filter may pass into. */
  #barrier(relation: Barrier, request: Request): Plan {
    const source = (rows: number, layout: readonly ColumnId[]): Properties => ({
      layout,
      rows,
      cost: rows,
    });
    const below = (input: Relation, expressions: readonly Expression[], ids?: ColumnId[]): Plan =>
      this.plan(input, widened(request, expressions, ids));
    switch (relation.kind) {
      case 'values':
        return { ...relation, ...source(relation.tuples.length, relation.ids) };
      case 'workScan':
        return { ...relation, ...source(unknownRows, relation.ids) };
      case 'expand': {
        const { calls, ordinalityId = [] } = relation;
        const input = below(
          relation.input,
          calls.flatMap((call) => call.args),
        );
        const layout = [input.layout, ...calls.map((call) => call.ids), ordinalityId].flat();
        return { ...this.#over(input, { ...relation, input }, input.rows * unknownRows), layout };
      }
      case 'window': {
        const read = [...relation.partition, ...relation.order.map((by) => by.key)];
        for (const { args, filter, frame } of relation.calls) {
          const bounds = [frame.start, frame.end].flatMap(({ offset, range }) => [
            offset,
            range?.subject,
            range?.edge,
          ]);
          read.push(...[...args, filter, ...bounds].flatMap((column) => column ?? []));
        }
        const input = this.plan(relation.input, { ...widened(request, read), limit: undefined });
        const layout = [...input.layout, ...idsOf(relation.calls)];
        return { ...this.#over(input, { ...relation, input }), layout };
      }
      case 'distinct': {
        const input = below(relation.input, relation.keys);
        const rows = this.estimates.groups(relation.keys, input.rows);
        return this.#over(input, { ...relation, input }, rows);
      }
      case 'limit': {
        const limit = this.#limitOf(relation);
        const ties = relation.ties?.map((by) => by.key) ?? [];
        const input = this.plan(relation.input, { ...widened(request, ties), limit });
        return this.#over(input, { ...relation, input }, Math.min(input.rows, limit ?? Infinity));
      }
      case 'setOperation': {
        const [left, right] = [this.projection(relation.left), this.projection(relation.right)];
        return {
          ...relation,
          left,
          right,
          ...source(left.rows + right.rows, idsOf(relation.columns)),
        };
      }
      case 'recursion': {
        const [initial, step] = [this.projection(relation.initial), this.projection(relation.step)];
        return { ...relation, initial, step, ...source(unknownRows, idsOf(relation.columns)) };
      }
      case 'insert': {
        const rows = this.projection(relation.source);
        const layout = idsOf(relation.target.columns).concat(
          relation.onConflict?.update?.updatedId ?? [],
        );
        return { ...relation, source: rows, ...source(rows.rows, layout) };
      }
      case 'modify':
        return planModify(this, relation, request);
    }
  }

  #limitOf({ count, offset }: Limit): number | undefined {
    const [rows, skipped] = [this.peek(count), this.peek(offset)];
    return rows === null ? undefined : Number(rows ?? 20) + Number(skipped ?? 0);
  }
}

type Barrier = Exclude<
  Relation,
  {
    kind:
      | 'scan'
      | 'systemScan'
      | 'filter'
      | 'extend'
      | 'join'
      | 'aggregate'
      | 'commonScan'
      | 'lock'
      | 'sort';
  }
>;
