import type { Task } from '../../txn/task.ts';
import type { RowShape } from '../storage/row-codec.ts';
import type { Row } from '../types/type.ts';
import type { Execution } from './execution.ts';
import { KeySet } from './key-map.ts';
import { BufferedOperator, type Operator } from './operator.ts';
import type { Hasher, HashKey } from './row-keys.ts';
import { Budget, ChainOperator, entryBytes, Partitions } from './spill.ts';

export interface DistinctProgram {
  readonly keyOf: Hasher;
  readonly shape: RowShape;
  /** Equal keys come one after another, so only the last is remembered. */
  readonly adjacent: boolean;
}

/** Passes on the first row of each key. Once memory is full, rows of new keys wait on disk. */
export class DistinctOperator extends BufferedOperator {
  readonly #input: Operator;
  readonly #program: DistinctProgram;
  readonly #execution: Execution;
  readonly #depth: number;
  readonly #budget: Budget;
  readonly #seen = new KeySet();
  #lastKey: HashKey | undefined;
  #overflow: Partitions | undefined;
  #rest: Operator | undefined;

  constructor(input: Operator, program: DistinctProgram, execution: Execution, depth = 0) {
    super();
    this.#input = input;
    this.#program = program;
    this.#execution = execution;
    this.#depth = depth;
    this.#budget = new Budget(execution, depth);
  }

  protected *produce(wanted: number): Task<Row[] | undefined> {
    const rows = yield* (this.#rest ?? this.#input).next(wanted);
    if (this.#rest) return rows.length > 0 ? rows : undefined;
    this.#execution.checkMemory(rows.length);
    if (rows.length > 0) return rows.filter((row) => this.#admit(row));
    this.#seen.clear();
    this.#rest = new ChainOperator(
      (this.#overflow?.parts ?? []).map(
        (part) => () => new DistinctOperator(part, this.#program, this.#execution, this.#depth + 1),
      ),
    );
    return [];
  }

  #admit(row: Row): boolean {
    const { keyOf, shape, adjacent } = this.#program;
    const key = keyOf(row);
    if (adjacent) {
      const last = this.#lastKey;
      this.#lastKey = key;
      return key !== last && !Object.is(key, last);
    }
    if (this.#seen.has(key)) return false;
    if (this.#budget.exceeded) {
      (this.#overflow ??= new Partitions(this.#execution, shape, this.#depth)).add(key, row);
      return false;
    }
    this.#budget.charge([key], entryBytes);
    return this.#seen.add(key);
  }
}
