import type { BackingStore } from './backing-store.ts';
import { keyAfter, type Bytes, type Key } from './bytes.ts';
import type { Done } from './commit-log.ts';
import type { ScanCache } from './scan-cache.ts';
import { encodeVersion } from './version.ts';

/** Timestamp zero is below every snapshot. */
const loadedHeader = encodeVersion(0, '', '', 0);
const entryOverheadBytes = 100;

/**
 * Fills one unused span straight in the backing store, past the log and the memtable. The span must
 * not be read until `whenReadable`, nor a commit rely on it until the store has been synced.
 */
export class BulkLoad {
  /** Roughly the memory held by writes that are not yet readable. */
  pendingBytes = 0;
  readonly #backing: BackingStore;
  readonly #cache: ScanCache;
  readonly #onFailure: (error: Error) => void;
  #highest: Key = '';
  readonly #pendingBatches = new Set<readonly Key[]>();
  /** The keys of those batches. Ascending keys are new for certain, so it is built on demand. */
  #pendingKeys: Set<Key> | undefined;

  constructor(backing: BackingStore, cache: ScanCache, onFailure: (error: Error) => void) {
    this.#backing = backing;
    this.#cache = cache;
    this.#onFailure = onFailure;
  }

  /** With `unique`, stops at the first key that is already there and returns its index; else -1. */
  add(keys: readonly Key[], values: readonly Bytes[], unique: boolean): number {
    const added: Key[] = [];
    this.#pendingBatches.add(added);
    let bytes = 0;
    let lowest = '\xff';
    for (const key of keys) {
      if (key > this.#highest) this.#highest = key;
      else if (unique && this.#has(key)) break;
      const value = values[added.length];
      this.#backing.put('versions', key, loadedHeader + value);
      this.#pendingKeys?.add(key);
      added.push(key);
      if (key < lowest) lowest = key;
      bytes += key.length + value.length + entryOverheadBytes;
    }
    this.pendingBytes += bytes;
    const resume = this.#cache.suspend({ start: lowest, end: keyAfter(this.#highest) });
    this.whenReadable(() => {
      resume();
      this.pendingBytes -= bytes;
      this.#pendingBatches.delete(added);
      if (this.#pendingKeys) for (const key of added) this.#pendingKeys.delete(key);
    });
    return added.length < keys.length ? added.length : -1;
  }

  whenReadable(done: Done): void {
    this.#backing.commit((error) => {
      if (error) this.#onFailure(error);
      done(error);
    });
  }

  #has(key: Key): boolean {
    this.#pendingKeys ??= new Set([...this.#pendingBatches].flat());
    return this.#pendingKeys.has(key) || this.#backing.get('versions', key) !== undefined;
  }
}
