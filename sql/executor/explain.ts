import type { Task } from '../../txn/task.ts';
import type { ExplainOptions } from '../binder/bind-explain.ts';
import type { Expression } from '../binder/expression.ts';
import type { Projection } from '../binder/relation.ts';
import type { StatementContext } from '../binder/statement-context.ts';
import { describeExpression, type Naming } from '../planner/describe-expression.ts';
import { describePlan, type Describer } from '../planner/describe-plan.ts';
import type { Plan, TableScan } from '../planner/plan.ts';
import type { Planner } from '../planner/planner.ts';
import type { Row } from '../types/type.ts';
import { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { asJson, asText, type Explained, type Measures } from './explain-formats.ts';
import { BufferedOperator, consume, type Opener, type Operator } from './operator.ts';

class MeasuredOperator implements Operator {
  readonly readsAhead: boolean | undefined;
  readonly #input: Operator;
  readonly #measures: Measures;
  #started = false;

  constructor(input: Operator, measures: Measures) {
    this.readsAhead = input.readsAhead;
    this.#input = input;
    this.#measures = measures;
  }

  keepOnly(count: number): void {
    this.#input.keepOnly?.(count);
  }

  *next(limit: number): Task<Row[]> {
    const measures = this.#measures;
    const startMs = performance.now();
    const rows = yield* this.#input.next(limit);
    const elapsedMs = performance.now() - startMs;
    if (!this.#started) {
      measures.loops++;
      measures.firstMs += elapsedMs;
    }
    this.#started = true;
    measures.rows += rows.length;
    measures.totalMs += elapsedMs;
    return rows;
  }
}

/** Compiles as usual, but keeps every plan and measures every operator. */
export class ExplainingCompiler extends Compiler {
  readonly #statement: StatementContext;
  readonly #planner: Planner;
  readonly #measures = new Map<Plan, Measures>();
  /** By relation; the statement's own is the first. */
  readonly #plans = new Map<object, Plan>();

  constructor(statement: StatementContext, planner: Planner) {
    super(statement, planner);
    this.#statement = statement;
    this.#planner = planner;
  }

  override projection(projection: Projection, limit?: number): Opener {
    const plan =
      this.#plans.get(projection.relation) ?? this.#planner.projection(projection, limit);
    this.#plans.set(projection.relation, plan);
    return this.plan(plan);
  }

  override plan(plan: Plan): Opener {
    const open = super.plan(plan);
    return (execution) => new MeasuredOperator(open(execution), this.#measuresOf(plan));
  }

  #measuresOf(plan: Plan): Measures {
    const measures = this.#measures.get(plan) ?? { loops: 0, rows: 0, firstMs: 0, totalMs: 0 };
    this.#measures.set(plan, measures);
    return measures;
  }

  /** Gives the lines of EXPLAIN. With ANALYZE, it first runs `parts` to their ends. */
  explain(parts: readonly Opener[], options: ExplainOptions): Opener {
    return (execution) => new LinesOperator(this.#lines(parts, options, execution));
  }

  *#lines(parts: readonly Opener[], options: ExplainOptions, execution: Execution): Task<string[]> {
    const startMs = performance.now();
    this.#measures.clear();
    for (const open of options.analyze ? parts : [])
      yield* consume(open(execution), execution, () => {});
    const elapsedMs = options.analyze && options.summary ? performance.now() - startMs : undefined;
    return (options.json ? asJson : asText)(this.#tree(execution, options), options, elapsedMs);
  }

  #tree({ parameters, format }: Execution, { analyze, verbose }: ExplainOptions): Explained {
    const [main, ...subplans] = this.#plans.values();
    const relations = [...this.#plans.keys()];
    const naming: Naming = {
      parameters,
      format,
      column: (id) => this.#statement.describeColumn(id, show),
      subquery: ({ relation }) => `SubPlan ${relations.indexOf(relation)}`,
    };
    const show: Describer = Object.assign(
      (expression: Expression) => describeExpression(expression, naming),
      {
        overTable: (expression: Expression, { table }: TableScan) =>
          describeExpression(expression, { ...naming, column: (at) => table.columns[at].name }),
      },
    );
    const explained = (plan: Plan, label?: string): Explained => {
      const { inputs, details, ...description } = describePlan(plan, show);
      const output = verbose ? plan.layout.map((id) => naming.column(id)).join(', ') : '';
      return {
        ...description,
        plan,
        label,
        details: { Output: output || undefined, ...details },
        measures: analyze ? this.#measuresOf(plan) : undefined,
        children: inputs.map((input) => explained(input)),
      };
    };
    const root = explained(main);
    root.children.push(...subplans.map((plan, at) => explained(plan, `SubPlan ${at + 1}`)));
    return root;
  }
}

class LinesOperator extends BufferedOperator {
  #lines: Task<string[]> | undefined;

  constructor(lines: Task<string[]>) {
    super();
    this.#lines = lines;
  }

  protected *produce(): Task<Row[] | undefined> {
    const lines = this.#lines && (yield* this.#lines);
    this.#lines = undefined;
    return lines?.map((line) => [line]);
  }
}
