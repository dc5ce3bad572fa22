import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Task } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';
import { Entries, headerBytes, wordBytes } from '../executor/sorting/entries.ts';
import { EntrySorter } from '../executor/sorting/entry-sorter.ts';
import { blockBytes } from '../executor/sorting/runs.ts';
import { loadBatch } from './load-batch.ts';
import { breathe } from './scan.ts';

/** So few entries need no sorter, also when they are out of order. */
const unsortedEntriesMax = 2048;

/**
 * Fills a new span with any number of entries. Out of order, each would rewrite a page of the store,
 * so once more than a few have been, the rest are sorted, and loaded at the end.
 */
export class SortedLoad {
  readonly #execution: Execution;
  readonly #span: Span;
  /** Throws. Without it, keys are known to differ. */
  readonly #onDuplicate: ((value: Bytes) => Task<never>) | undefined;
  #sorter: EntrySorter | undefined;
  #highest: Key = '';
  #unsortedCount = 0;

  constructor(execution: Execution, span: Span, onDuplicate?: (value: Bytes) => Task<never>) {
    this.#execution = execution;
    this.#span = span;
    this.#onDuplicate = onDuplicate;
  }

  *add(keys: Key[], values: Bytes[]): Task<void> {
    if (!this.#sorter) {
      const ascend = keys.every((key, at) => key > (at === 0 ? this.#highest : keys[at - 1]));
      this.#highest = keys.at(-1) ?? this.#highest;
      if (!ascend) this.#unsortedCount += keys.length;
      if (this.#unsortedCount <= unsortedEntriesMax) return yield* this.#load(keys, values);
    }
    const sorter = (this.#sorter ??= new EntrySorter(this.#execution));
    for (let at = 0; at < keys.length;) {
      at = addEntries(sorter, keys, values, at);
      if (sorter.isFull) yield* sorter.finishRun();
    }
  }

  *finish(): Task<void> {
    if (!this.#sorter) return;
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
