import type { Bytes, Key } from '../../engine/bytes.ts';
import type { Task } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';
import { Entries, headerBytes, wordBytes } from '../executor/sorting/entries.ts';
import { EntrySorter } from '../executor/sorting/entry-sorter.ts';
import { blockBytes } from '../executor/sorting/runs.ts';
import { breathe } from './scan.ts';

export interface Pairs {
  readonly keys: Key[];
  readonly values: Bytes[];
}

/** A stable sort of any number of keys with their values. No key is a prefix of another. */
export class PairSorter {
  readonly #execution: Execution;
  readonly #sorter: EntrySorter;

  constructor(execution: Execution) {
    this.#execution = execution;
    this.#sorter = new EntrySorter(execution);
  }

  *add(pairs: Pairs): Task<void> {
    for (let at = 0; at < pairs.keys.length;) {
      at = this.#addFrom(pairs, at);
      if (this.#sorter.isFull) yield* this.#sorter.finishRun();
    }
  }

  /** Gives all that was added, in order and in batches. */
  *drain(visit: (pairs: Pairs) => Task<void>): Task<void> {
    const merge = yield* this.#sorter.merge();
    const block = new Entries(2 * blockBytes);
    while (merge.fill(block, 'entries') > 0) {
      merge.fill(block, 'entries');
      yield* visit(takePairs(block));
      yield* breathe(this.#execution);
    }
  }

  /** A key is padded, so a byte before the value says by how much. Gives where it stopped. */
  #addFrom({ keys, values }: Pairs, from: number): number {
    const sorter = this.#sorter;
    let at = from;
    for (; at < keys.length && !sorter.isFull; at++) {
      const entry = sorter.unsorted.startEntry();
      sorter.unsorted.append(keys[at]);
      sorter.endEntry(entry, String.fromCharCode(-keys[at].length & (wordBytes - 1)) + values[at]);
    }
    return at;
  }
}

function takePairs(block: Entries): Pairs {
  const pairs: Pairs = { keys: [], values: [] };
  const bytes = block.take();
  for (let entry = 0; entry < bytes.length; entry = block.end(entry)) {
    const row = block.rowStart(entry);
    pairs.keys.push(bytes.slice(entry + headerBytes, row - bytes.charCodeAt(row)));
    pairs.values.push(bytes.slice(row + 1, block.end(entry)));
  }
  return pairs;
}
