import type { BackingStore } from './backing-store.ts';
import { keyAfter, type Bytes, type Key } from './bytes.ts';
import type { Done } from './commit-log.ts';
import type { ScanCache } from './scan-cache.ts';
import { encodeVersion } from './version.ts';

/** Timestamp zero is below every snapshot. */
const loadedHeader = encodeVersion(0, '', '', 0);
const entryOverheadBytes = 50;

/**
 * Fills one unused span straight in the backing store, past the log and the memtable. The span must
 * not be read until `whenReadable`, nor a commit rely on it until the store has been synced.
 */
export class BulkLoad {
  /** Roughly the memory held by writes that are not yet readable. */
  pendingBytes = 0;
  readonly #backing: BackingStore;
  readonly #cache: ScanCache;
  readonly #counters: { keys: number };
  readonly #onFailure: (error: Error) => void;
  #highest: Key = '';
  /** Ascending keys are new for certain, so those not yet readable are noted only once others come. */
  #pendingKeys: Set<Key> | undefined;

  constructor(
    backing: BackingStore,
    cache: ScanCache,
    counters: { keys: number },
    onFailure: (error: Error) => void,
  ) {
    this.#backing = backing;
    this.#cache = cache;
    this.#counters = counters;
    this.#onFailure = onFailure;
  }

  /** Whether `add` can tell duplicates among `keys`. It always can after `whenReadable`. */
  canCheck(keys: readonly Key[]): boolean {
    if (this.#pendingKeys) return true;
    if (keys.every((key, at) => key > (at === 0 ? this.#highest : keys[at - 1]))) return true;
    if (this.pendingBytes === 0) this.#pendingKeys = new Set();
    return this.pendingBytes === 0;
  }

  /** With `unique`, stops at the first key that is already there and returns its index; else -1. */
  add(keys: readonly Key[], values: readonly Bytes[], unique: boolean): number {
    const pending = this.#pendingKeys;
    let count = 0;
    let bytes = 0;
    let lowest = '\xff';
    for (; count < keys.length; count++) {
      const key = keys[count];
      if (key > this.#highest) this.#highest = key;
      else if (unique && this.#has(key)) break;
      this.#backing.put('versions', key, loadedHeader + values[count]);
      pending?.add(key);
      if (key < lowest) lowest = key;
      bytes += key.length + values[count].length + entryOverheadBytes;
    }
    this.#counters.keys += count;
    this.#holdUntilReadable(lowest, bytes, pending ? keys.slice(0, count) : []);
    return count < keys.length ? count : -1;
  }

  whenReadable(done: Done): void {
    this.#backing.commit((error) => {
      if (error) this.#onFailure(error);
      done(error);
    });
  }

  #holdUntilReadable(lowest: Key, bytes: number, noted: readonly Key[]): void {
    this.pendingBytes += bytes;
    const resume = this.#cache.suspend({ start: lowest, end: keyAfter(this.#highest) });
    this.whenReadable(() => {
      resume();
      this.pendingBytes -= bytes;
      for (const key of noted) this.#pendingKeys?.delete(key);
    });
  }

  #has(key: Key): boolean {
    return this.#pendingKeys?.has(key) || this.#backing.get('versions', key) !== undefined;
  }
}
