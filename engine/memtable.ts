import type { Bytes, Key } from './bytes.ts';
import { KeyTable } from './key-table.ts';
import type { Mutation } from './mutation.ts';
import { OrderedMap } from './ordered-map.ts';
import type { Snapshots } from './snapshots.ts';
import type { Position, Version } from './version.ts';

export interface RecentVersion extends Version {
  older: RecentVersion | undefined;
}

/** Roughly what the heap spends on an entry besides its bytes. */
const entryOverheadBytes = 160;

/** The effect of a stretch of the log. It hides whatever lies beneath it. */
export class Memtable {
  readonly versions = new OrderedMap<RecentVersion>(new KeyTable());
  /** Null hides a removed value. */
  readonly intents = new OrderedMap<Bytes | null>(new KeyTable());
  readonly records = new OrderedMap<Bytes | null>(new KeyTable());
  /** Grows with every mutation, overwrites included, so that it also bounds the log. */
  bytes = 0;
  last: Position = 0;
  newestTimestamp = 0;
  newestTrailTimestamp = 0;

  apply(mutations: readonly Mutation[], position: Position, snapshots: Snapshots): void {
    for (const mutation of mutations) {
      const { space, key, value } = mutation;
      this.bytes += key.length + (value?.length ?? 0) + entryOverheadBytes;
      if (space !== 'versions') {
        this[space].set(key, value ?? null);
        continue;
      }
      const { timestamp, trail } = mutation;
      const older = this.#stillNeeded(key, trail, snapshots);
      this.versions.set(key, { timestamp, value, trail, position, older });
      if (timestamp > this.newestTimestamp) this.newestTimestamp = timestamp;
      if (trail !== '') this.newestTrailTimestamp = Math.max(this.newestTrailTimestamp, timestamp);
    }
  }

  /** Sorts a slice of keys; true when scans have no sorting left to do. */
  sortSlice(count: number): boolean {
    return this.versions.sortSlice(count) && this.intents.sortSlice(count);
  }

  /** The versions of `key` to keep beneath a new one. Takes constant time, so it may keep more. */
  #stillNeeded(key: Key, trail: Bytes, snapshots: Snapshots): RecentVersion | undefined {
    const oldest = snapshots.oldest;
    if (oldest === Infinity) return undefined;
    const head = this.versions.values.get(key);
    if (!head) return undefined;
    if (head.timestamp <= oldest) head.older = undefined;
    return head.timestamp <= snapshots.newest || head.trail !== '' || trail !== ''
      ? head
      : head.older;
  }
}
