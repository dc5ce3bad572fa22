import type { Task } from '../../txn/task.ts';
import { idsOf } from '../binder/relation-tools.ts';
import type { SetOperation } from '../binder/relation.ts';
import type { Plan } from '../planner/plan.ts';
import type { Row } from '../types/type.ts';
import type { Compiler } from './compiler.ts';
import { DistinctOperator, type DistinctProgram } from './distinct.ts';
import type { Execution } from './execution.ts';
import { KeyMap } from './key-map.ts';
import { BufferedOperator, consume, type Opener, type Operator } from './operator.ts';
import { hasher } from './row-keys.ts';
import { Budget, ChainOperator, Partitions } from './spill.ts';

interface Program extends DistinctProgram {
  /** INTERSECT keeps the left rows that pair off with a right one, and EXCEPT the others. */
  readonly keepsPaired: boolean;
}

export function compileSetOperation(plan: SetOperation<Plan>, compiler: Compiler): Opener {
  const { operation, all, columns } = plan;
  const [left, right] = [compiler.plan(plan.left), compiler.plan(plan.right)];
  const program: Program = {
    keyOf: hasher(columns, idsOf(columns), 'alike'),
    shape: compiler.shape(idsOf(columns)),
    adjacent: false,
    keepsPaired: operation === 'intersect',
  };
  const deduplicated = (input: Operator, execution: Execution): Operator =>
    all ? input : new DistinctOperator(input, program, execution);
  if (operation === 'union') {
    return (run) =>
      deduplicated(new ChainOperator([left, right].map((open) => () => open(run))), run);
  }
  return (run) => new PairingOperator(deduplicated(left(run), run), right(run), program, run, 0);
}

class PairingOperator extends BufferedOperator {
  readonly #left: Operator;
  readonly #right: Operator;
  readonly #program: Program;
  readonly #execution: Execution;
  readonly #depth: number;
  #counts: KeyMap<number> | undefined;
  /** The rows of both sides whose keys found no room in `counts`. */
  #overflow: [left: Partitions, right: Partitions] | undefined;
  #rest: Operator | undefined;

  constructor(
    left: Operator,
    right: Operator,
    program: Program,
    execution: Execution,
    depth: number,
  ) {
    super();
    this.#left = left;
    this.#right = right;
    this.#program = program;
    this.#execution = execution;
    this.#depth = depth;
  }

  protected *produce(wanted: number): Task<Row[] | undefined> {
    const counts = (this.#counts ??= yield* this.#countRight());
    const rows = yield* (this.#rest ?? this.#left).next(wanted);
    if (this.#rest) return rows.length > 0 ? rows : undefined;
    if (rows.length > 0) return rows.filter((row) => this.#keeps(row, counts));
    if (!this.#overflow) return undefined;
    const [lefts, rights] = this.#overflow.map(({ parts }) => parts);
    counts.clear();
    this.#rest = new ChainOperator(
      lefts.map(
        (left, at) => () =>
          new PairingOperator(left, rights[at], this.#program, this.#execution, this.#depth + 1),
      ),
    );
    return [];
  }

  #keeps(row: Row, counts: KeyMap<number>): boolean {
    const key = this.#program.keyOf(row);
    const count = counts.get(key);
    if (count === undefined && this.#overflow) {
      this.#overflow[0].add(key, row);
      return false;
    }
    if (count) counts.set(key, count - 1);
    return Boolean(count) === this.#program.keepsPaired;
  }

  *#countRight(): Task<KeyMap<number>> {
    const execution = this.#execution;
    const { keyOf, shape } = this.#program;
    const budget = new Budget(execution, this.#depth);
    const counts = new KeyMap<number>();
    yield* consume(this.#right, execution, (rows) => {
      for (const row of rows) {
        const key = keyOf(row);
        const count = counts.get(key);
        if (count === undefined && budget.exceeded) {
          this.#overflow ??= [
            new Partitions(execution, shape, this.#depth),
            new Partitions(execution, shape, this.#depth),
          ];
          this.#overflow[1].add(key, row);
          continue;
        }
        if (count === undefined) budget.charge(row, 0);
        counts.set(key, (count ?? 0) + 1);
      }
    });
    return counts;
  }
}
