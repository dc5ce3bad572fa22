import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Task } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';
import { loadBatch } from './load-batch.ts';
import { PairSorter, type Pairs } from './pair-sorter.ts';

/** So few entries need no sorter, also when they are out of order. */
const heldEntriesMax = 256;

/**
 * Fills a new span with any number of entries. Out of order, each would rewrite a page of the store,
 * so from the first batch that does not ascend they are sorted, and loaded at the end.
 */
export class SortedLoad {
  readonly #execution: Execution;
  readonly #span: Span;
  /** Throws. Without it, keys are known to differ. */
  readonly #onDuplicate: ((value: Bytes) => Task<never>) | undefined;
  #sorter: PairSorter | undefined;
  #highest: Key = '';
  #held: Pairs = { keys: [], values: [] };

  constructor(execution: Execution, span: Span, onDuplicate?: (value: Bytes) => Task<never>) {
    this.#execution = execution;
    this.#span = span;
    this.#onDuplicate = onDuplicate;
  }

  *add(keys: Key[], values: Bytes[]): Task<void> {
    const held = this.#held;
    const isInOrder = (key: Key, at: number): boolean =>
      key > (at === 0 ? this.#highest : keys[at - 1]);
    if (!this.#sorter && held.keys.length === 0 && keys.every(isInOrder)) {
      this.#highest = keys.at(-1) ?? this.#highest;
      return yield* this.#load({ keys, values });
    }
    const pairs = { keys: held.keys.concat(keys), values: held.values.concat(values) };
    const isFew = !this.#sorter && pairs.keys.length <= heldEntriesMax;
    this.#held = isFew ? pairs : { keys: [], values: [] };
    if (!isFew) yield* (this.#sorter ??= new PairSorter(this.#execution)).add(pairs);
  }

  finish(): Task<void> {
    return this.#sorter?.drain((pairs) => this.#load(pairs)) ?? this.#load(this.#held);
  }

  *#load(pairs: Pairs): Task<void> {
    const onDuplicate = this.#onDuplicate;
    const { transaction } = this.#execution;
    const taken = yield* loadBatch(transaction, this.#span, pairs, !!onDuplicate);
    if (taken >= 0 && onDuplicate) yield* onDuplicate(pairs.values[taken]);
  }
}
