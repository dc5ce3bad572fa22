import type { BackingStore, Space, Visit } from './backing-store.ts';
import { BulkLoad } from './bulk-load.ts';
import { detached, spanPast, type Bytes, type Key, type Span } from './bytes.ts';
import { CommitLog, type Done } from './commit-log.ts';
import type { Environment } from './environment.ts';
import type { LogDevice } from './log-device.ts';
import type { Memtable, RecentVersion } from './memtable.ts';
import { Mover } from './mover.ts';
import { decodeMutations, encodeMutations, type Mutation, type PlainSpace } from './mutation.ts';
import { comesBefore, mergeCursors, type KeyCursor } from './ordered-map.ts';
import { VersionPage, type Page, type ScanBounds } from './page.ts';
import { ScanCache, type ScanCacheBudgets } from './scan-cache.ts';
import { Snapshots } from './snapshots.ts';
import {
  decodeVersion,
  headerBytes,
  historyKey,
  historyTags,
  type Position,
  type StoredVersion,
  type Version,
} from './version.ts';

export interface StoreBudgets extends ScanCacheBudgets {
  /** The size at which a memtable moves to the backing store. Two exist at most. */
  readonly memtableBytes: number;
  readonly segmentBytes: number;
  /** How many keys background work handles before it lets the event loop turn. */
  readonly sliceKeys: number;
}

export interface StoreOptions {
  readonly environment: Environment;
  readonly logDevice: LogDevice;
  readonly backingStore: BackingStore;
  readonly budgets: StoreBudgets;
  /** Called once, when a write has failed. Nothing becomes durable afterwards. */
  readonly onFatal: (error: Error) => void;
}

export type Writer = 'bulk' | 'commit';

export interface StorePage extends Page {
  /** The highest position among the versions that decided the page, deletions included. */
  position: Position;
  /** The newest timestamp among them. */
  timestamp: number;
}

/**
 * The ordered multi-version store: the active memtable, over the frozen one, over the backing
 * store. A write is readable at once and durable when the log says so.
 */
export class Store {
  readonly log: CommitLog;
  readonly snapshots = new Snapshots();
  /** How many keys have been written or loaded, and how many reads and scans there have been. */
  readonly counters = { keys: 0, reads: 0 };
  readonly #options: StoreOptions;
  readonly #backing: BackingStore;
  readonly #mover: Mover;
  readonly #cache: ScanCache;
  #newestTimestamp: number;
  #newestTrailTimestamp = 0;
  #failed = false;

  /** Replays the log, or throws a `StorageError`. Run `checkpoint` before the first snapshot. */
  constructor(options: StoreOptions) {
    const { environment, logDevice, backingStore, budgets } = options;
    this.#options = options;
    this.#backing = backingStore;
    this.#cache = new ScanCache(budgets);
    this.log = new CommitLog(environment, logDevice, budgets.segmentBytes, this.fail);
    const mover = new Mover({
      environment,
      backing: backingStore,
      log: this.log,
      snapshots: this.snapshots,
      memtableBytes: budgets.memtableBytes,
      sliceKeys: budgets.sliceKeys,
      onFailure: this.fail,
    });
    this.log.recover(mover.checkpoint.position, (entry, position) => {
      mover.active.apply(decodeMutations(entry), position, this.snapshots);
      mover.active.last = position;
    });
    this.#mover = mover;
    this.#newestTimestamp = Math.max(mover.checkpoint.timestamp, mover.active.newestTimestamp);
  }

  /** No version is newer. */
  get newestTimestamp(): number {
    return this.#newestTimestamp;
  }

  /**
   * Writers wait, with `whenRoom`, until this holds: that is what bounds the heap and the log. Bulk
   * work stops first, so that it does not use up the room of ordinary commits.
   */
  hasRoomFor(writer: Writer): boolean {
    return this.#mover.fullness < (writer === 'bulk' ? 1 : 1.5);
  }

  whenRoom(done: Done): void {
    this.#mover.whenRoom(done);
  }

  /** Applies the mutations as one log entry. `commitTimestamp` is for `positionCovering`. */
  write(mutations: readonly Mutation[], commitTimestamp = Infinity): Position {
    const position = this.log.append(encodeMutations(mutations), commitTimestamp);
    this.apply(mutations, position);
    return position;
  }

  /** Applies mutations that are durable in another node's log, or that a crash may lose. */
  apply(mutations: readonly Mutation[], position: Position = 0): void {
    const memtable = this.#mover.active;
    try {
      memtable.apply(mutations, position, this.snapshots);
    } catch (error) {
      // Half of an entry is in memory, and only a replay of the log can mend that.
      this.fail(error as Error);
      throw error;
    }
    memtable.last = this.log.last;
    this.counters.keys += mutations.length;
    for (const mutation of mutations) {
      if (mutation.space !== 'versions') continue;
      this.#cache.write(mutation.key, mutation.value, mutation.timestamp, position);
    }
    this.#newestTimestamp = Math.max(this.#newestTimestamp, memtable.newestTimestamp);
    this.#newestTrailTimestamp = Math.max(
      this.#newestTrailTimestamp,
      memtable.newestTrailTimestamp,
    );
    this.#mover.startIfDue();
  }

  /** Calls `done` once all that has been written so far is durable in the backing store. */
  checkpoint(done: Done): void {
    this.#mover.moveAll(done);
  }

  /** The newest version at or below `timestamp`, which is pinned or above every version. */
  read(key: Key, timestamp: number): Version | undefined {
    this.#admitRead(timestamp);
    const { active, frozen } = this.#mover;
    return (
      recentAt(active, key, timestamp) ??
      (frozen && recentAt(frozen, key, timestamp)) ??
      this.#storedAt(key, this.#backing.get('versions', key), timestamp)
    );
  }

  /** The newest version if it is above `timestamp`. Reads no disk unless it may be there. */
  newerThan(key: Key, timestamp: number): Version | undefined {
    if (timestamp >= this.#newestTimestamp) return undefined;
    const { active, frozen, checkpoint } = this.#mover;
    let newest: Version | undefined =
      active.versions.values.get(key) ?? frozen?.versions.values.get(key);
    if (!newest && checkpoint.timestamp > timestamp) {
      newest = this.#storedAt(key, this.#backing.get('versions', key), Infinity);
    }
    return newest && newest.timestamp > timestamp ? newest : undefined;
  }

  /** The versions at or above `timestamp` that have a trail, oldest first. */
  trailsFrom(key: Key, timestamp: number): Version[] {
    const found: Version[] = [];
    if (timestamp > this.#newestTrailTimestamp) return found;
    // While a memtable moves, its versions are in both places.
    let below = Infinity;
    const visit = (version: Version): boolean => {
      if (version.timestamp < timestamp) return false;
      if (version.trail !== '' && version.timestamp < below) found.push(version);
      below = Math.min(below, version.timestamp);
      return true;
    };
    const { active, frozen, checkpoint } = this.#mover;
    for (const memtable of frozen ? [active, frozen] : [active]) {
      for (let next = memtable.versions.values.get(key); next; next = next.older) {
        if (!visit(next)) return found.toReversed();
      }
    }
    if (checkpoint.timestamp >= timestamp) {
      let stored = this.#storedAt(key, this.#backing.get('versions', key), Infinity);
      while (stored && visit(stored)) stored = this.#olderThan(key, stored);
    }
    return found.toReversed();
  }

  /** Does a slice of the sorting that the next scan would; true when none is left. */
  prepareScan(): boolean {
    const { active, frozen } = this.#mover;
    const count = this.#options.budgets.sliceKeys;
    return (frozen?.sortSlice(count) ?? true) && active.sortSlice(count);
  }

  /** `mayRecur` says that the result is worth a place in the cache. */
  scan(bounds: ScanBounds, timestamp: number, mayRecur = false): StorePage {
    this.#admitRead(timestamp);
    const page = new VersionPage(bounds);
    this.#cache.scan(page, timestamp, mayRecur, (part) =>
      this.#readInto(page, part, timestamp, mayRecur),
    );
    return page;
  }

  /** True only if no key of `span` has a version. It says false when it cannot tell quickly. */
  isUnused(span: Span): boolean {
    let isUnused = this.prepareScan();
    if (isUnused) this.#merge('versions', span, false, () => (isUnused = false));
    return isUnused;
  }

  /** Tells for some keys of `span`, among them all that have, whether they have a newer version. */
  scanChanges(span: Span, timestamp: number, visit: (key: Key, newer: boolean) => boolean): void {
    if (timestamp >= this.#newestTimestamp) return;
    const check = (key: Key, stored: Bytes | undefined, head = ''): boolean => {
      const newest =
        stored === undefined ? this.newerThan(key, timestamp) : decodeVersion(head, stored);
      return visit(key, newest !== undefined && newest.timestamp > timestamp);
    };
    if (this.#mover.checkpoint.timestamp > timestamp) {
      return this.#merge('versions', span, false, check);
    }
    const next = this.#recentKeys('versions', span, false);
    for (let key = next(); key !== undefined && check(key, undefined);) key = next();
  }

  getPlain(space: PlainSpace, key: Key): Bytes | undefined {
    const { active, frozen } = this.#mover;
    let value = active[space].values.get(key);
    if (value === undefined && frozen) value = frozen[space].values.get(key);
    return value === undefined ? this.#backing.get(space, key) : (value ?? undefined);
  }

  /** Also visits recently removed keys, without a value, so that `visit` can bound the work. */
  scanPlain(
    space: PlainSpace,
    span: Span,
    reverse: boolean,
    visit: (key: Key, value: Bytes | undefined) => boolean,
  ): void {
    this.#merge(space, span, reverse, (key, stored) =>
      visit(key, stored ?? this.getPlain(space, key)),
    );
  }

  startLoad(): BulkLoad {
    return new BulkLoad(this.#backing, this.#cache, this.counters, this.fail);
  }

  /** Makes loads and erasures durable. */
  syncBacking(done: Done): void {
    this.#backing.sync((error) => {
      if (error) this.fail(error);
      done(error);
    });
  }

  /**
   * Erases a slice of the versions in `span`, past the log, and returns what is left. Nobody reads
   * or writes the span any more, and a `checkpoint` has passed since the last write.
   */
  eraseSlice(span: Span): Span | undefined {
    const { sliceKeys } = this.#options.budgets;
    const keys: Key[] = [];
    this.#backing.scan('versions', span, false, (key) => keys.push(key) < sliceKeys);
    const resume = this.#cache.suspend(span);
    for (const key of keys) this.#backing.remove('versions', key);
    this.#backing.commit(resume);
    return keys.length < sliceKeys ? undefined : spanPast(span, keys[keys.length - 1], false);
  }

  /** Stops the node: nothing becomes durable any more. */
  readonly fail = (error: Error): void => {
    if (this.#failed) return;
    this.#failed = true;
    this.#options.onFatal(error);
    this.log.fail(error);
  };

  #admitRead(timestamp: number): void {
    this.counters.reads++;
    if (timestamp < this.#newestTimestamp && timestamp < this.snapshots.oldest) {
      throw new Error(`cannot read at ${timestamp}, whose versions may have been collected`);
    }
  }

  /** Tells whether the snapshot saw the newest version of each key. */
  #readInto(page: VersionPage, span: Span, timestamp: number, mayKeep: boolean): boolean {
    const { active, frozen } = this.#mover;
    let sawNewest = true;
    this.#merge('versions', span, page.bounds.reverse, (key, stored, head = '') => {
      let version: Version | undefined =
        stored === undefined
          ? (active.versions.values.get(key) ?? frozen?.versions.values.get(key))
          : decodeVersion(head, stored);
      if (version && version.timestamp > timestamp) {
        sawNewest = false;
        version = this.read(key, timestamp);
      }
      if (version) page.note(version);
      const value = version?.value;
      return page.add(key, mayKeep && stored === undefined ? value && detached(value) : value);
    });
    return sawNewest;
  }

  #storedAt(key: Key, bytes: Bytes | undefined, timestamp: number): StoredVersion | undefined {
    let version = bytes === undefined ? undefined : decodeVersion(bytes);
    while (version && version.timestamp > timestamp) version = this.#olderThan(key, version);
    return version;
  }

  #olderThan(key: Key, { link }: StoredVersion): StoredVersion | undefined {
    if (link === 0) return undefined;
    const bytes = this.#backing.get('history', historyKey(link, historyTags.version, key));
    return bytes === undefined ? undefined : decodeVersion(bytes);
  }

  #recentKeys(space: Exclude<Space, 'history'>, span: Span, reverse: boolean): KeyCursor {
    const { active, frozen } = this.#mover;
    const keys = active[space].keys(span, reverse);
    return frozen ? mergeCursors(keys, frozen[space].keys(span, reverse), reverse) : keys;
  }

  /**
   * Visits the keys of all layers in order, with the stored value of those in no memtable. A
   * version's header comes apart.
   */
  #merge(
    space: Exclude<Space, 'history'>,
    span: Span,
    reverse: boolean,
    visit: (key: Key, stored: Bytes | undefined, head?: Bytes) => boolean,
  ): void {
    if (span.start >= span.end) return;
    const next = this.#recentKeys(space, span, reverse);
    let recent = next();
    let more = true;
    const visitStored: Visit = (key, stored, head) => {
      for (; recent !== undefined && comesBefore(recent, key, reverse); recent = next()) {
        if (!visit(recent, undefined)) return (more = false);
      }
      if (recent !== key) return (more = visit(key, stored, head));
      recent = next();
      return (more = visit(key, undefined));
    };
    this.#backing.scan(space, span, reverse, visitStored, space === 'versions' ? headerBytes : 0);
    for (; more && recent !== undefined; recent = next()) more = visit(recent, undefined);
  }
}

function recentAt(memtable: Memtable, key: Key, timestamp: number): RecentVersion | undefined {
  let version = memtable.versions.values.get(key);
  while (version && version.timestamp > timestamp) version = version.older;
  return version;
}
