import { ownCallsIn } from '../binder/expression-tools.ts';
import type { ColumnId, Expression } from '../binder/expression.ts';
import { freeColumns } from '../binder/relation-tools.ts';
import type { CommonTable, Projection } from '../binder/relation.ts';
import type { StatementContext } from '../binder/statement-context.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import type { Resolved, Routine } from '../functions/routine.ts';
import type { Plan } from '../planner/plan.ts';
import type { Planner } from '../planner/planner.ts';
import type { RowShape } from '../storage/row-codec.ts';
import { tableWriter, type TableWriter } from '../storage/table-writer.ts';
import type { Row } from '../types/type.ts';
import { compileAggregate } from './aggregate.ts';
import { compileExpression, compileRow, type Compiled, type Input } from './compile-expression.ts';
import { DistinctOperator } from './distinct.ts';
import { compileExpand } from './expand.ts';
import { FilterOperator, filterTests } from './filter.ts';
import { compileHashJoin } from './hash-join.ts';
import { compileInsert } from './insert.ts';
import { compileInvertedScan } from './inverted-scan.ts';
import { compileSides, LoopJoinOperator } from './joins.ts';
import { compileModify } from './modify.ts';
import { RowsOperator, type Opener } from './operator.ts';
import { comparator, hasher, rowOrder } from './row-keys.ts';
import { compileLock } from './row-locker.ts';
import { compileRecursion } from './recursion.ts';
import { compileSetOperation } from './set-operation.ts';
import { SharedScanOperator, type SharedRows } from './shared-scan.ts';
import { SortOperator } from './sort.ts';
import { LimitOperator, ProjectOperator, ValuesOperator } from './streaming.ts';
import { compileSubquery } from './subquery.ts';
import { compileSystemScan } from './system-scan.ts';
import { compileTableScan, keysReadBy } from './table-scan.ts';
import { compileWindow } from './window.ts';

/** Only running the scan fails, so that views can be made over such a one. */
function unpopulated({ name }: TableDescriptor): Opener {
  return () => {
    throw new SqlError('55000', `materialized view "${name}" has not been populated`, {
      hint: 'Use the REFRESH MATERIALIZED VIEW command.',
    });
  };
}

/** Turns one statement's plans into operators. */
export class Compiler {
  /** The most keys that what has been compiled reads through the snapshot. */
  keysRead = 0;
  /** The most volatile of the user's functions that it calls. */
  #calls: Routine['volatility'] = 'immutable';
  readonly #statement: StatementContext;
  readonly #planner: Planner;
  readonly #commonTables = new Map<CommonTable, Opener>();

  constructor(statement: StatementContext, planner: Planner) {
    this.#statement = statement;
    this.#planner = planner;
    for (const { volatility } of statement.needs.called) this.#noteVolatility(volatility);
  }

  projection(projection: Projection, limit?: number): Opener {
    return this.plan(this.#planner.projection(projection, limit));
  }

  expression(expression: Expression, layout: readonly ColumnId[]): Compiled {
    return compileExpression(expression, this.#input(layout));
  }

  row(expressions: readonly Expression[], layout: readonly ColumnId[]): Compiled<Row> {
    return compileRow(expressions, this.#input(layout));
  }

  /** A function of the user's may read any table. */
  noteCall<Callee extends Resolved>(callee: Callee): Callee {
    if (!callee.own) return callee;
    this.keysRead = Infinity;
    this.#noteVolatility(callee.routine.volatility);
    return callee;
  }

  #noteVolatility(volatility: Routine['volatility']): void {
    if (this.#calls !== 'volatile' && volatility !== 'immutable') this.#calls = volatility;
  }

  /** For spilling rows. */
  shape(layout: readonly ColumnId[]): RowShape {
    return { columns: layout.map((id) => ({ type: this.#statement.columnType(id) })) };
  }

  writer(table: TableDescriptor): TableWriter {
    for (const callee of ownCallsIn(table.checks.map(({ condition }) => condition)))
      this.noteCall(callee);
    return tableWriter(this.#statement.session.catalog, table);
  }

  usesOnce(table: TableDescriptor): boolean {
    const { tables, writingTables } = this.#statement;
    return (
      this.#calls === 'immutable' &&
      writingTables.length === 0 &&
      tables.filter((use) => use.table === table).length === 1
    );
  }

  commonTable(table: CommonTable): Opener {
    const source = this.#commonTables.get(table) ?? this.projection(table);
    this.#commonTables.set(table, source);
    const outerIds = freeColumns(table.relation);
    return (execution) => {
      const shared =
        execution.recall<SharedRows>(table, outerIds) ??
        execution.remember(table, outerIds, { source: source(execution), rows: [] });
      return new SharedScanOperator(shared, execution);
    };
  }

  plan(plan: Plan): Opener {
    this.keysRead += keysReadBy(plan);
    const isScan = plan.kind === 'tableScan' || plan.kind === 'invertedScan';
    if (isScan && plan.table.materialized?.populated === false) return unpopulated(plan.table);
    switch (plan.kind) {
      case 'tableScan':
        return compileTableScan(plan, this);
      case 'invertedScan':
        return compileInvertedScan(plan, this);
      case 'systemScan':
        return compileSystemScan(plan, this);
      case 'workScan':
        return (execution) => new RowsOperator(execution, execution.outer[plan.workId] as Row[]);
      case 'sharedScan':
        return this.commonTable(plan.table);
      case 'values': {
        const tuples = plan.tuples.map((tuple) => this.row(tuple, []));
        return (execution) => new ValuesOperator(tuples, execution);
      }
      case 'project': {
        const input = this.plan(plan.input);
        const row = this.row(plan.expressions, plan.input.layout);
        return (execution) => new ProjectOperator(input(execution), row, execution);
      }
      case 'filter': {
        const input = this.plan(plan.input);
        const tests = filterTests(plan.condition, plan.input.layout, this);
        return (execution) => new FilterOperator(input(execution), tests, execution);
      }
      case 'distinct': {
        const input = this.plan(plan.input);
        const keyOf = hasher(plan.keys, plan.input.layout, 'alike');
        const program = { keyOf, shape: this.shape(plan.layout), adjacent: plan.adjacent };
        return (execution) => new DistinctOperator(input(execution), program, execution);
      }
      case 'sort': {
        const input = this.plan(plan.input);
        const { layout } = plan.input;
        const program = { order: rowOrder(plan.keys, layout), shape: this.shape(layout) };
        return (execution) => new SortOperator(input(execution), program, execution);
      }
      case 'limit': {
        const input = this.plan(plan.input);
        const bounds = this.row([plan.count, plan.offset], []);
        const ties = plan.ties && comparator(plan.ties, plan.input.layout);
        return (execution) => new LimitOperator(input, bounds, ties, execution);
      }
      case 'expand':
        return compileExpand(plan, this);
      case 'loopJoin': {
        const sides = compileSides(plan, this);
        return (execution) => new LoopJoinOperator(sides.left(execution), sides, execution);
      }
      case 'hashJoin':
        return compileHashJoin(plan, this);
      case 'aggregate':
        return compileAggregate(plan, this);
      case 'window':
        return compileWindow(plan, this);
      case 'setOperation':
        return compileSetOperation(plan, this);
      case 'recursion':
        return compileRecursion(plan, this);
      case 'lock':
        return compileLock(plan, this);
      case 'insert':
        return this.#inStepWithCalls(compileInsert(plan, this));
      case 'modify':
        return this.#inStepWithCalls(compileModify(plan, this));
    }
  }

  /** A volatile function sees the rows written before the one that it is called for. */
  #inStepWithCalls(write: Opener): Opener {
    if (this.#calls !== 'volatile') return write;
    return (execution) => {
      const operator = write(execution);
      return { next: () => operator.next(1) };
    };
  }

  #input(layout: readonly ColumnId[]): Input {
    return {
      indexOf: placesIn(layout),
      noteCall: (callee) => this.noteCall(callee),
      compileSubquery: (subquery, left) => {
        this.keysRead = Infinity;
        return compileSubquery(subquery, left, layout, this);
      },
    };
  }
}

function placesIn(layout: readonly ColumnId[]): Input['indexOf'] {
  return (id) => layout.indexOf(id);
}
