/** Ascending lists of row suffixes, read only as far as they are asked for. */
import { type Key, prefixEnd } from '../../../engine/bytes.ts';
import type { Reader } from '../../../txn/api.ts';
import { finished } from '../../../txn/eager.ts';
import type { Task } from '../../../txn/task.ts';
import type { Execution } from '../../executor/execution.ts';
import { breathe } from '../scan.ts';

export interface Postings {
  /** The first suffix from `least` on, if there is one. `least` never falls between calls. */
  seek(least: Key): Task<Key | undefined>;
}

const firstPageEntries = 8;
const pageEntriesMax = 512;

/** What follows `prefix` in the keys that begin with it. */
export class StoredPostings implements Postings {
  readonly #execution: Execution;
  readonly #reader: Reader;
  readonly #prefix: Key;
  #keys: readonly Key[] = [];
  #at = 0;
  /** Where the unread keys begin. Undefined at the end. */
  #unread: Key | undefined;
  #hits = 0;

  constructor(execution: Execution, reader: Reader, prefix: Key) {
    this.#reader = reader;
    this.#execution = execution;
    this.#prefix = this.#unread = prefix;
  }

  *seek(least: Key): Task<Key | undefined> {
    const wanted = this.#prefix + least;
    for (;;) {
      while (this.#at < this.#keys.length && this.#keys[this.#at] < wanted) this.#at++;
      if (this.#at < this.#keys.length) break;
      if (this.#unread === undefined) return undefined;
      yield* this.#read(wanted > this.#unread ? wanted : this.#unread);
    }
    this.#hits++;
    return this.#keys[this.#at].slice(this.#prefix.length);
  }

  /** Pages grow while they are put to use, and stay short in a list that is mostly skipped. */
  *#read(start: Key): Task<void> {
    const limit = Math.min(firstPageEntries + 2 * this.#hits, pageEntriesMax);
    const span = { start, end: prefixEnd(this.#prefix) };
    const page = yield* this.#reader.scan(span, limit, false);
    this.#keys = page.keys;
    this.#at = this.#hits = 0;
    this.#unread = page.rest?.start;
    yield* breathe(this.#execution);
  }
}

/** Of a few suffixes in any order. */
export function listOfRows(suffixes: readonly Key[]): Postings {
  const sorted = suffixes.toSorted();
  let at = 0;
  return {
    seek(least) {
      while (at < sorted.length && sorted[at] < least) at++;
      return finished(sorted.at(at));
    },
  };
}

/** A list that takes reading to make, which is put off until it is asked for. */
export function deferred(make: () => Task<Postings>): Postings {
  let list: Postings | undefined;
  return {
    *seek(least) {
      list ??= yield* make();
      return yield* list.seek(least);
    },
  };
}

/** The lists take turns at skipping to each other's place, so the shortest decides the cost. */
export function intersection(lists: readonly Postings[]): Postings {
  return {
    *seek(least) {
      let candidate = least;
      for (let agreeing = 0, at = 0; agreeing < lists.length; at = (at + 1) % lists.length) {
        const found = yield* lists[at].seek(candidate);
        if (found === undefined) return undefined;
        agreeing = found === candidate ? agreeing + 1 : 1;
        candidate = found;
      }
      return candidate;
    },
  };
}

/** A tree of pairs, so that a step costs the logarithm of the number of lists. */
export function union(lists: readonly Postings[]): Postings {
  if (lists.length === 1) return lists[0];
  const middle = lists.length >> 1;
  const halves = middle > 0 ? [union(lists.slice(0, middle)), union(lists.slice(middle))] : [];
  let first: Key | undefined = '';
  return {
    *seek(least) {
      if (first === undefined || (first !== '' && first >= least)) return first;
      first = undefined;
      for (const half of halves) {
        const found = yield* half.seek(least);
        if (found !== undefined && (first === undefined || found < first)) first = found;
      }
      return first;
    },
  };
}
