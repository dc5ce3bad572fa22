/**
 * Rows come in the table's order, so their index entries come in none, and each would cost a search
 * of the store and an intent of its own. A large statement therefore keeps back the entries of indexes
 * that are not unique, and writes them in order when it ends. Nobody misses them before: the statement
 * does not see its own writes, and foreign keys are enforced afterwards.
 */
import { prefixOf, prefixSpan, type Key } from '../../engine/bytes.ts';
import { nothingToDo } from '../../txn/eager.ts';
import type { Task } from '../../txn/task.ts';
import type { Execution } from '../executor/execution.ts';
import { PairSorter, type Pairs } from './pair-sorter.ts';

/** A statement writes this many entries at once before it keeps any back. */
const directEntriesMax = 2048;
const batchEntries = 256;
/** In place of a row's suffix, which is never empty. */
export const removal = '';

export function writeEntryNow({ transaction }: Execution, key: Key, suffix: Key): Task<void> {
  if (suffix === removal) transaction.delete(key);
  else transaction.put(key, suffix);
  return nothingToDo;
}

/** For an index that nobody reads before the statement ends. */
export function writePlainEntry(execution: Execution, key: Key, suffix: Key): Task<void> {
  const backlog = IndexBacklog.taking(execution, 1);
  return backlog ? backlog.write(key, suffix) : writeEntryNow(execution, key, suffix);
}

export class IndexBacklog {
  readonly #execution: Execution;
  readonly #sorter: PairSorter;
  /** The prefixes of the indexes that are filled by `Transaction.load`. */
  readonly #loaded = new Set<Key>();
  #isDrained = false;
  #batch: Pairs = { keys: [], values: [] };

  /** Where `count` more entries go, if not straight to the transaction. */
  static taking(execution: Execution, count: number): IndexBacklog | undefined {
    execution.indexEntries += count;
    if (execution.indexBacklog) return execution.indexBacklog;
    if (execution.indexEntries <= directEntriesMax || execution.isFinishing || execution.isWatched)
      return undefined;
    const backlog = new IndexBacklog(execution);
    execution.firstAfterwards(() => backlog.#drain());
    return backlog;
  }

  /** Keeps entries back until the end of one step of a cascade, which must not search for them. */
  static *during(execution: Execution, step: () => Task<void>): Task<void> {
    const backlog = new IndexBacklog(execution);
    yield* step();
    yield* backlog.#drain();
  }

  /** For a statement whose writes a function is about to read: none is kept back any longer. */
  static abandon(execution: Execution): Task<void> {
    execution.isWatched = true;
    return execution.indexBacklog ? execution.indexBacklog.#drain() : nothingToDo;
  }

  private constructor(execution: Execution) {
    this.#execution = execution;
    this.#sorter = new PairSorter(execution);
    execution.indexBacklog = this;
  }

  write(key: Key, suffix: Key): Task<void> {
    this.#batch.values.push(suffix);
    return this.#batch.keys.push(key) < batchEntries ? nothingToDo : this.#sortBatch();
  }

  /** The entries are those of one index, which the statement may load. */
  load(prefix: Key, entries: Pairs): Task<void> {
    this.#loaded.add(prefix);
    return this.#sorter.add(entries);
  }

  #sortBatch(): Task<void> {
    const batch = this.#batch;
    this.#batch = { keys: [], values: [] };
    return this.#sorter.add(batch);
  }

  *#drain(): Task<void> {
    if (this.#isDrained) return;
    this.#isDrained = true;
    this.#execution.indexBacklog = undefined;
    yield* this.#sortBatch();
    yield* this.#sorter.drain((pairs) => this.#store(pairs));
  }

  *#store({ keys, values }: Pairs): Task<void> {
    const { transaction } = this.#execution;
    for (let from = 0, to = 0; from < keys.length; from = to) {
      const prefix = prefixOf(keys[from]);
      while (to < keys.length && keys[to].startsWith(prefix)) to++;
      if (this.#loaded.has(prefix)) {
        const span = prefixSpan(prefix);
        yield* transaction.load(span, keys.slice(from, to), values.slice(from, to), false);
        continue;
      }
      for (let at = from; at < to; at++) {
        if (values[at] === removal) transaction.delete(keys[at]);
        else transaction.put(keys[at], values[at]);
      }
      if (transaction.overBudget) yield* transaction.relieve();
    }
  }
}
