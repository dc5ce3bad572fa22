import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Task } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';
import { Entries, headerBytes, wordBytes } from '../executor/sorting/entries.ts';
import { EntrySorter } from '../executor/sorting/entry-sorter.ts';
import { blockBytes } from '../executor/sorting/runs.ts';
import { loadBatch } from './load-batch.ts';
import { breathe } from './scan.ts';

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
  #sorter: EntrySorter | undefined;
  #highest: Key = '';
  #held: { keys: Key[]; values: Bytes[] } = { keys: [], values: [] };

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
      return yield* this.#load(keys, values);
    }
    this.#held = { keys: held.keys.concat(keys), values: held.values.concat(values) };
    if (this.#sorter || this.#held.keys.length > heldEntriesMax) yield* this.#sortHeld();
  }

  *finish(): Task<void> {
    if (!this.#sorter) return yield* this.#load(this.#held.keys, this.#held.values);
    const merge = yield* this.#sorter.merge();
    const block = new Entries(2 * blockBytes);
    while (merge.fill(block, 'entries') > 0) {
      const keys: Key[] = [];
      const values: Bytes[] = [];
      while (block.length < 4 * blockBytes && merge.fill(block, 'entries') > 0);
      takeEntries(block, keys, values);
      yield* this.#load(keys, values);
      yield* breathe(this.#execution);
    }
  }

  *#sortHeld(): Task<void> {
    const { keys, values } = this.#held;
    const sorter = (this.#sorter ??= new EntrySorter(this.#execution));
    this.#held = { keys: [], values: [] };
    for (let at = 0; at < keys.length;) {
      at = addEntries(sorter, keys, values, at);
      if (sorter.isFull) yield* sorter.finishRun();
    }
  }

  *#load(keys: Key[], values: Bytes[]): Task<void> {
    const onDuplicate = this.#onDuplicate;
    const { transaction } = this.#execution;
    const taken = yield* loadBatch(transaction, this.#span, { keys, values }, !!onDuplicate);
    if (taken >= 0 && onDuplicate) yield* onDuplicate(values[taken]);
  }
}

/** The sorter pads a key, so a byte before the value says by how much. Gives where it stopped. */
function addEntries(sorter: EntrySorter, keys: Key[], values: Bytes[], from: number): number {
  let at = from;
  for (; at < keys.length && !sorter.isFull; at++) {
    const entry = sorter.unsorted.startEntry();
    sorter.unsorted.append(keys[at]);
    sorter.endEntry(entry, String.fromCharCode(-keys[at].length & (wordBytes - 1)) + values[at]);
  }
  return at;
}

function takeEntries(block: Entries, keys: Key[], values: Bytes[]): void {
  const bytes = block.take();
  for (let entry = 0; entry < bytes.length; entry = block.end(entry)) {
    const row = block.rowStart(entry);
    keys.push(bytes.slice(entry + headerBytes, row - bytes.charCodeAt(row)));
    values.push(bytes.slice(row + 1, block.end(entry)));
  }
}
