/**
 * The rows of a hash join's right side. A large one is bound by cache misses, so an entry's hash,
 * link, key and values lie side by side in one array, and a batch of keys is looked up in passes
 * whose loads do not depend on each other.
 */
import { randomInt } from 'node:crypto';
import type { Task } from '../../txn/task.ts';
import { noteAllocation } from '../memory.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row, Value } from '../types/type.ts';
import type { Execution } from './execution.ts';
import { hashOf } from './key-map.ts';
import type { Hasher, HashKey } from './row-keys.ts';

const pageBits = 10;
const pageEntries = 1 << pageBits;
const hashAt = 0;
const linkAt = 1;
const keyAt = 2;
const valuesAt = 3;

/** Entries are numbered from zero, in the order of their arrival. */
export const noEntry = -1;

/** Nobody can choose keys that collide. The order of results does not depend on it. */
const secretSeed = randomInt(2 ** 31);

/** V8 keeps so many in an array without a box. */
const hashBits = 30;
/** A table of no more entries stays in the processor's cache. */
const cachedEntriesMax = 4096;

function smallHash(key: HashKey): number {
  if (typeof key !== 'number' || (key | 0) !== key)
    return hashOf(key, secretSeed) >>> (32 - hashBits);
  const mixed = Math.imul(key ^ secretSeed, 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> (32 - hashBits);
}

const noBuckets = new Int32Array(0);

export class JoinTable {
  size = 0;
  readonly #width: number;
  readonly #stride: number;
  readonly #pages: Value[][] = [];
  /** The first entry of each chain. */
  #buckets = noBuckets;
  /** The top bits of a hash choose its bucket. */
  #shift = 0;

  constructor(width: number) {
    this.#width = width;
    this.#stride = valuesAt + width;
  }

  /** A row whose key is `null` is kept, but never found. */
  add(key: HashKey, row: Row): void {
    const page = (this.#pages[this.size++ >> pageBits] ??= []);
    page.push(smallHash(key), noEntry, key);
    for (let at = 0; at < row.length; at++) page.push(row[at]);
  }

  /** Frees the memory of a table that will not be searched. */
  clear(): void {
    this.size = this.#pages.length = 0;
  }

  /** Due after the last `add` and before the first search. */
  *link(execution: Execution): Task<void> {
    const bits = Math.min(33 - Math.clz32(this.size), hashBits);
    const count = 2 ** bits;
    this.#shift = hashBits - bits;
    noteAllocation(count * Int32Array.BYTES_PER_ELEMENT);
    this.#buckets = new Int32Array(count).fill(noEntry);
    // From the back, so that a chain is in the order of arrival.
    for (let number = this.#pages.length - 1; number >= 0; number--) {
      const pause = execution.pauseAfter(this.#linkPage(number));
      if (pause) yield pause;
    }
  }

  #linkPage(number: number): number {
    const [page, buckets, stride] = [this.#pages[number], this.#buckets, this.#stride];
    const count = page.length / stride;
    for (let index = count - 1; index >= 0; index--) {
      const at = index * stride;
      if (page[at + keyAt] === null) continue;
      const bucket = (page[at + hashAt] as number) >> this.#shift;
      page[at + linkAt] = buckets[bucket];
      buckets[bucket] = number * pageEntries + index;
    }
    return count;
  }

  /** The first entry that has each row's key. */
  findAll(rows: readonly Row[], keyOf: Hasher): number[] {
    const buckets = this.#buckets;
    const shift = this.#shift;
    const entries = new Array<number>(rows.length);
    if (this.size <= cachedEntriesMax) {
      for (let at = 0; at < rows.length; at++) {
        const key = keyOf(rows[at]);
        const hash = smallHash(key);
        entries[at] = this.#search(buckets[hash >> shift], hash, key);
      }
      return entries;
    }
    const keys = rows.map(keyOf);
    const hashes = keys.map(smallHash);
    for (let at = 0; at < keys.length; at++) entries[at] = buckets[hashes[at] >> shift];
    for (let at = 0; at < keys.length; at++) {
      const entry = entries[at];
      if (entry === noEntry) continue;
      // Free of branches that depend on the entry, so that the next load need not wait for this one.
      const page = this.#pageOf(entry);
      const start = this.#startOf(entry);
      const differs = Number(page[start + hashAt] !== hashes[at]);
      entries[at] = entry + differs * ((page[start + linkAt] as number) - entry);
    }
    for (let at = 0; at < keys.length; at++) {
      entries[at] = this.#search(entries[at], hashes[at], keys[at]);
    }
    return entries;
  }

  /** The next entry that has the same key. */
  after(entry: number): number {
    const page = this.#pageOf(entry);
    const at = this.#startOf(entry);
    const link = page[at + linkAt] as number;
    return this.#search(link, page[at + hashAt] as number, page[at + keyAt] as HashKey);
  }

  /** A new row of the values of `left`, then those of the entry. */
  joined(left: Row, entry: number): Row {
    const page = this.#pageOf(entry);
    const row = unfilledRow(left.length + this.#width);
    const shift = this.#startOf(entry) + valuesAt - left.length;
    for (let at = 0; at < left.length; at++) row[at] = left[at];
    for (let at = left.length; at < row.length; at++) row[at] = page[shift + at];
    return row;
  }

  #search(first: number, hash: number, key: HashKey): number {
    let entry = first;
    while (entry !== noEntry) {
      const page = this.#pageOf(entry);
      const at = this.#startOf(entry);
      if (page[at + hashAt] === hash) {
        const held = page[at + keyAt];
        if (held === key || Object.is(held, key)) break;
      }
      entry = page[at + linkAt] as number;
    }
    return entry;
  }

  #pageOf(entry: number): Value[] {
    return this.#pages[entry >> pageBits];
  }

  #startOf(entry: number): number {
    return (entry & (pageEntries - 1)) * this.#stride;
  }
}
