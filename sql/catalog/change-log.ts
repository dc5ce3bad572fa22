/**
 * Keeps every node's catalog cache current, at no cost while nobody changes the catalog.
 *
 * A transaction that has changed entries takes one cluster-wide lock just before it commits, and adds
 * a numbered record of their ids. That lock is held on every node until after the commit, or until
 * its holder's node is declared dead. So a node's cache is current if the lock is free there and no
 * other node's lock has been released there since the cache was last brought up to date. Otherwise
 * the node reads the records that it has not seen. It does not wait for the lock.
 */
import type { Bytes, Key } from '../../engine/bytes.ts';
import type {
  Coordinator,
  LockTarget,
  Reader,
  Timestamp,
  Transaction,
  TxnSession,
} from '../../txn/api.ts';
import type { Cluster } from '../../txn/cluster/cluster-api.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { keyspacePrefix, keyspaceSpan } from '../storage/keys.ts';
import { internally } from './counters.ts';
import {
  changeKeyspace,
  entryKey,
  idAtEnd,
  idBytes,
  readEntries,
  readSpan,
} from './stored-form.ts';

const commitLock: LockTarget = { space: 'object', name: 'catalog' };

/** A node that is further behind, or has more entries to fetch, reads the whole catalog. */
const recordsKept = 1000;
const singleReadsMax = 64;

export interface Changes {
  /** By id; undefined for an entry that is gone. */
  readonly entries: ReadonlyMap<number, Bytes | undefined>;
  /** Whether these are all the entries that there are. */
  readonly whole: boolean;
  /** Not earlier than their commits. */
  readonly timestamp: Timestamp;
}

function recordKey(number: number): Key {
  return keyspacePrefix(changeKeyspace) + idBytes(number);
}

export class ChangeLog {
  readonly #coordinator: Coordinator;
  readonly #cluster: Cluster;
  readonly #apply: (changes: Changes) => void;
  /** Only ever looks whether the lock is free. */
  readonly #probe: TxnSession;
  /** The number of the newest record that the cache reflects; -1 while the cache is empty. */
  #applied = -1;
  #releasesSeen = -1;

  constructor(coordinator: Coordinator, cluster: Cluster, apply: (changes: Changes) => void) {
    this.#coordinator = coordinator;
    this.#cluster = cluster;
    this.#apply = apply;
    this.#probe = coordinator.openInternalSession();
  }

  get isCurrent(): boolean {
    const { locks, mesh } = this.#cluster;
    if (this.#releasesSeen !== locks.named.foreignReleases) return false;
    const transaction = this.#probe.begin('read committed');
    const free = transaction.tryLock(commitLock, LockMode.accessShare);
    transaction.rollback();
    return free && mesh.membership.isServing();
  }

  /** For a commit of this node whose outcome is not known. */
  doubt(): void {
    this.#releasesSeen = -1;
  }

  /** Afterwards the cache holds every commit that was made before the call. */
  *refresh(): Task<void> {
    const releases = this.#cluster.locks.named.foreignReleases;
    yield* internally(this.#coordinator, (transaction) => this.#catchUp(transaction));
    this.#releasesSeen = Math.max(this.#releasesSeen, releases);
  }

  /** Gives the record's number. Call `appended` with it from the transaction's `onCommit`. */
  *append(transaction: Transaction, ids: readonly number[]): Task<number> {
    yield* transaction.lock(commitLock, LockMode.accessExclusive, true);
    for (;;) {
      yield* this.refresh();
      const number = this.#applied + 1;
      // The number is taken only if a commit with an unknown outcome has landed after all.
      if ((yield* transaction.insert(recordKey(number), ids.join())) !== undefined) continue;
      if (number > recordsKept) transaction.delete(recordKey(number - recordsKept));
      return number;
    }
  }

  appended(number: number): void {
    this.#applied = Math.max(this.#applied, number);
  }

  close(): void {
    this.#probe.close();
  }

  *#catchUp(transaction: Transaction): Task<void> {
    const known = this.#applied;
    // Mostly there is nothing new, and this read needs no snapshot.
    if (known >= 0 && (yield* this.#recordsAfter(transaction.latest, known)).size === 0) return;
    const snapshot = transaction.latestSnapshot();
    const records = yield* this.#recordsAfter(snapshot, known);
    const newest = Math.max(0, ...[...records.keys()].map(idAtEnd));
    const ids = new Set([...records.values()].flatMap((record) => record.split(',').map(Number)));
    const whole = !records.has(recordKey(known + 1)) || ids.size > singleReadsMax;
    const entries: Map<number, Bytes | undefined> = whole
      ? yield* readEntries(snapshot)
      : new Map();
    if (!whole) for (const id of ids) entries.set(id, yield* snapshot.get(entryKey({ id })));
    // Another refresh, or a commit of this node, may have got further meanwhile.
    if (newest <= this.#applied) return;
    this.#applied = newest;
    this.#apply({ entries, whole, timestamp: snapshot.timestamp });
  }

  #recordsAfter(reader: Reader, number: number): Task<Map<Key, Bytes>> {
    return readSpan(reader, {
      start: recordKey(number + 1),
      end: keyspaceSpan(changeKeyspace).end,
    });
  }
}
