/** Finds and locks the rows that refer to given parent keys. */
import { type Bytes, type Key, prefixSpan } from '../../../engine/bytes.ts';
import type { Snapshot } from '../../../txn/api.ts';
import { RowLockMode } from '../../../txn/lock-modes.ts';
import type { Task } from '../../../txn/task.ts';
import type { Execution } from '../../executor/execution.ts';
import { concurrentChange } from '../../executor/row-locker.ts';
import type { Row } from '../../types/type.ts';
import { IndexBacklog } from '../index-backlog.ts';
import { scratchPrefix } from '../keys.ts';
import { PairSorter, type Pairs } from '../pair-sorter.ts';
import { breathe, scanPages } from '../scan.ts';
import { SortedLoad } from '../sorted-load.ts';
import type { Reference } from './reference.ts';
import type { Spool } from './spool.ts';

/** Building a scratch index costs about as much as this many scans. */
export const scansPerScratchIndex = 16;
/** One scan looks for as many keys as this holds, which is about 50,000 integers. */
const eventBytesPerScan = 256 * 1024;
const keysPerBreath = 1024;
/** The children of this many parents are worth sorting. */
const sortedParentsMin = 512;

export interface Child {
  readonly key: Key;
  readonly bytes: Bytes;
  readonly target: Key;
}

/**
 * Reads the newest committed data at every isolation level, since a child that the transaction
 * cannot see must not be orphaned either. No child can be added to a parent that this transaction
 * has deleted or rekeyed, so a search that starts afterwards misses none.
 */
export class ChildSearch {
  /** How many rows were read for want of an index. */
  scannedRows = 0;
  readonly #execution: Execution;
  readonly #reference: Reference;
  readonly #snapshot: Snapshot;
  /** The transaction's own view, at the levels where it is older. */
  readonly #visible: Snapshot | undefined;
  #scratchIndex: Key | undefined;

  constructor(execution: Execution, reference: Reference) {
    const { transaction } = execution;
    this.#execution = execution;
    this.#reference = reference;
    this.#snapshot = transaction.latestSnapshot();
    this.#visible = transaction.isolation === 'read committed' ? undefined : transaction.snapshot();
  }

  /** Indexes the child table for this search alone, which is cheaper than scanning it often. */
  *buildScratchIndex(): Task<void> {
    const execution = this.#execution;
    const reference = this.#reference;
    const { transaction } = execution;
    const prefix = scratchPrefix + execution.session.server.coordinator.uniqueKey();
    const load = new SortedLoad(execution, prefixSpan(prefix));
    transaction.createSpan(prefixSpan(prefix));
    yield* this.#scan(reference.childPrefix, (keys, values) => {
      const suffixes = keys.map((key) => key.slice(reference.childPrefix.length));
      const entries = suffixes.map(
        (suffix, at) => prefix + reference.targetOfChild(execution, values[at]) + suffix,
      );
      return load.add(entries, suffixes);
    });
    yield* load.finish();
    this.#scratchIndex = prefix;
  }

  /** Each of `wanted` starts with a key in the parent's types. `visit` gets its place there. */
  *find(wanted: readonly Row[], visit: (child: Child, place: number) => Task<void>): Task<void> {
    const execution = this.#execution;
    const reference = this.#reference;
    const places = new Map<Key, number>();
    for (const [place, values] of wanted.entries()) {
      const target = reference.target(values);
      if (!places.has(target)) places.set(target, place);
      if (place % keysPerBreath === keysPerBreath - 1) yield* breathe(execution);
    }
    if (
      reference.hasChildIndex &&
      !reference.childrenAreClustered &&
      places.size >= sortedParentsMin
    ) {
      return yield* this.#findInOrder(wanted, places, visit);
    }
    if (reference.hasChildIndex || this.#scratchIndex !== undefined) {
      for (const [target, place] of places) {
        yield* this.#lookUp(wanted[place], target, (child) => visit(child, place));
      }
      return;
    }
    let scanned = 0;
    yield* this.#scan(reference.childPrefix, function* (keys, values) {
      scanned += keys.length;
      for (let i = 0; i < keys.length; i++) {
        const target = reference.targetOfChild(execution, values[i]);
        const place = places.get(target);
        if (place !== undefined) yield* visit({ key: keys[i], bytes: values[i], target }, place);
      }
    });
    this.scannedRows += scanned;
  }

  /** Gives the child as it is once locked, or undefined if it no longer refers to its target. */
  *lock(child: Child, mode: RowLockMode): Task<Child | undefined> {
    const { transaction } = this.#execution;
    const visible = this.#visible;
    const changes = mode !== RowLockMode.keyShare;
    const outcome = yield* transaction.lockRow(child.key, mode, true, this.#snapshot);
    if (outcome.kind === 'unchanged') {
      if (changes && visible && (yield* visible.get(child.key)) !== child.bytes) {
        throw concurrentChange('update');
      }
      return child;
    }
    if (outcome.kind === 'rewritten') {
      return this.#ifReferring(child, child.key, yield* transaction.lockLatest(child.key, mode));
    }
    const survives = outcome.kind === 'changed';
    if (visible && (changes || !survives)) {
      throw concurrentChange(changes && !survives ? 'delete' : 'update');
    }
    return survives ? this.#ifReferring(child, outcome.key, outcome.value) : undefined;
  }

  close(): void {
    this.#snapshot.release();
    this.#visible?.release();
    if (this.#scratchIndex !== undefined) {
      this.#execution.transaction.dropSpan(prefixSpan(this.#scratchIndex));
    }
  }

  #ifReferring({ target }: Child, key: Key, bytes: Bytes | undefined): Child | undefined {
    if (bytes === undefined) return undefined;
    const refers = this.#reference.targetOfChild(this.#execution, bytes) === target;
    return refers ? { key, bytes, target } : undefined;
  }

  /** In the table's order, rows are read from fewer pages, and their intents are stored in packs. */
  *#findInOrder(
    wanted: readonly Row[],
    places: ReadonlyMap<Key, number>,
    visit: (child: Child, place: number) => Task<void>,
  ): Task<void> {
    const reference = this.#reference;
    const snapshot = this.#snapshot;
    const sorter = new PairSorter(this.#execution);
    const targets = new Array<Key>(wanted.length);
    for (const [target, place] of places) {
      targets[place] = target;
      yield* this.#scan(reference.childrenPrefix(wanted[place]), (_, suffixes) =>
        sorter.add({ keys: suffixes, values: suffixes.map(() => String(place)) }),
      );
    }
    const execution = this.#execution;
    function* visitAll({ keys: suffixes, values }: Pairs): Task<void> {
      for (let at = 0; at < suffixes.length; at++) {
        const key = reference.childPrefix + suffixes[at];
        const place = Number(values[at]);
        const bytes = yield* snapshot.get(key);
        if (bytes !== undefined) yield* visit({ key, bytes, target: targets[place] }, place);
        const pause = execution.pauseAfter(1);
        if (pause) yield pause;
      }
    }
    yield* IndexBacklog.during(execution, () => sorter.drain(visitAll));
  }

  *#lookUp(values: Row, target: Key, visit: (child: Child) => Task<void>): Task<void> {
    const reference = this.#reference;
    const snapshot = this.#snapshot;
    const scratch = this.#scratchIndex;
    const prefix = scratch === undefined ? reference.childrenPrefix(values) : scratch + target;
    const clustered = scratch === undefined && reference.childrenAreClustered;
    yield* this.#scan(prefix, function* (keys, stored) {
      for (let i = 0; i < keys.length; i++) {
        const key = clustered ? keys[i] : reference.childPrefix + stored[i];
        const bytes = clustered ? stored[i] : yield* snapshot.get(key);
        if (bytes !== undefined) yield* visit({ key, bytes, target });
      }
    });
  }

  #scan(prefix: Key, visit: (keys: Key[], values: Bytes[]) => Task<void>): Task<void> {
    return scanPages(this.#execution, this.#snapshot, prefixSpan(prefix), visit);
  }
}

/** Hands `visit` the events in batches, with one search for all. Gives its `scannedRows`. */
export function* searchFor(
  execution: Execution,
  reference: Reference,
  events: Spool,
  visit: (search: ChildSearch, events: Row[]) => Task<void>,
): Task<number> {
  const search = new ChildSearch(execution, reference);
  const scans = !reference.hasChildIndex && events.bytes < scansPerScratchIndex * eventBytesPerScan;
  if (!scans && !reference.hasChildIndex) yield* search.buildScratchIndex();
  yield* events.consume(execution, (batch) => visit(search, batch), eventBytesPerScan);
  search.close();
  return search.scannedRows;
}
