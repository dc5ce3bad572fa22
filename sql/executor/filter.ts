/** Keeps the rows that meet a condition. */
import type { Task } from '../../txn/task.ts';
import { and, conjuncts, hasSubquery, referencedColumns } from '../binder/expression-tools.ts';
import type { ColumnId, Expression } from '../binder/expression.ts';
import type { Row } from '../types/type.ts';
import type { Compiled } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { batchRows, noRows, type Operator } from './operator.ts';
import { RowPace } from './row-pace.ts';

/** Fewer misses do not repay setting up a screen. */
const missesBeforeScreen = 64;

/** A row must pass each of a filter's tests in turn. */
interface Test {
  readonly condition: Compiled;
  /** The places in a row that the condition reads. */
  readonly indexes: readonly number[];
}

/** Cuts the condition where it begins to need another column, which most rows may never reach. */
export function filterTests(
  condition: Expression,
  layout: readonly ColumnId[],
  compiler: Compiler,
): Test[] {
  const groups: { parts: Expression[]; ids: Set<ColumnId> }[] = [];
  let isOpen = false;
  for (const part of conjuncts(condition)) {
    const ids = referencedColumns(part);
    const last = groups.at(-1);
    const joins = isOpen && !hasSubquery(part) && [...ids].every((id) => last?.ids.has(id));
    if (joins) last?.parts.push(part);
    else groups.push({ parts: [part], ids });
    isOpen = !hasSubquery(part);
  }
  return groups.map(({ parts, ids }) => ({
    condition: compiler.expression(and(parts), layout),
    indexes: [...ids].map((id) => layout.indexOf(id)),
  }));
}

export class FilterOperator implements Operator {
  readonly #input: Operator;
  readonly #tests: readonly Test[];
  readonly #execution: Execution;
  readonly #pace = new RowPace();
  #unread: readonly Row[] = noRows;
  #position = 0;
  #misses = 0;
  /** How many of the tests the input has taken over. */
  #screened = 0;

  constructor(input: Operator, tests: readonly Test[], execution: Execution) {
    this.#input = input;
    this.#tests = tests;
    this.#execution = execution;
  }

  get ended(): boolean {
    return this.#position === this.#unread.length && this.#input.ended === true;
  }

  *next(limit: number): Task<Row[]> {
    const input = this.#input;
    const tests = this.#tests;
    const execution = this.#execution;
    const kept: Row[] = [];
    while (kept.length < limit) {
      if (this.#position === this.#unread.length) {
        if (kept.length > 0 || input.ended) break;
        if (this.#screened === 0 && this.#misses >= missesBeforeScreen) this.#screen();
        if (this.#screened === tests.length) return yield* input.next(limit);
        // Under a small LIMIT, read further ahead the longer the search takes.
        const readsAhead = input.readsAhead && this.#screened === 0;
        const ahead = readsAhead ? Math.min(this.#misses, batchRows) : 0;
        this.#unread = yield* input.next(Math.max(limit, ahead));
        this.#position = 0;
        if (this.#unread.length === 0) break;
      }
      const row = this.#unread[this.#position++];
      let passed = this.#screened;
      for (; passed < tests.length; passed++) {
        const { condition } = tests[passed];
        const holds = condition.suspends
          ? yield* condition.evaluate(row, execution)
          : condition.evaluate(row, execution);
        if (holds !== true) break;
      }
      if (passed === tests.length) kept.push(row);
      else this.#misses++;
      const pause = this.#pace.pause(execution);
      if (pause) yield pause;
    }
    return kept;
  }

  /** A screen tests a whole page without a pause, so the tests must have proved quick. */
  #screen(): void {
    if (!this.#pace.isBrisk) return;
    for (const { condition, indexes } of this.#tests) {
      if (condition.suspends || !this.#input.screen) return;
      this.#input.screen(indexes, condition);
      this.#screened++;
    }
  }
}
