import type { Coordinator, Timestamp, Transaction, TxnSession } from '../../txn/api.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import { CatalogEditor } from './catalog-editor.ts';
import { Counters, IdAllocator } from './counters.ts';
import type { DatabaseDescriptor, TableDescriptor } from './descriptors.ts';
import { type Entry, labels, rootId } from './entries.ts';
import { EntrySet } from './entry-set.ts';
import { EnumTypes } from './enum-types.ts';
import { nameLock } from './object-locks.ts';
import { sequenceRecord } from './sequences.ts';
import { Statistics, statisticsRecord } from './statistics.ts';
import {
  decodeEntry,
  encodeEntry,
  entryKey,
  entryKeyspace,
  firstUserId,
  firstUserKeyspace,
  readSpan,
} from './stored-form.ts';

const initialEntries: readonly Entry[] = [
  { kind: 'database', id: 5, name: 'postgres' },
  { kind: 'schema', id: 2200, databaseId: 5, name: 'public' },
];

const idRecord = 'next id';
const keyspaceRecord = 'next keyspace';

/** The state of one database's committed catalog, shared by its sessions. */
export interface Revision {
  version: number;
  changedAt: Timestamp;
}

export type Stored = Pick<TableDescriptor, 'id' | 'keyspace'>;

/** Every database's newest committed catalog, in memory. */
export class CatalogStore {
  readonly committed: EntrySet;
  readonly enumTypes: EnumTypes;
  readonly counters: Counters;
  readonly statistics: Statistics;
  readonly ids: IdAllocator;
  readonly keyspaces: IdAllocator;
  readonly #revisions = new Map<number, Revision>();
  readonly #counterListeners: ((counterId: number) => void)[] = [];
  /** When a table or index got its keyspace. No snapshot is older than those that are absent. */
  readonly #movedAt = new Map<number, Timestamp>();
  #lastVersion = 0;
  #changedAt: Timestamp = 0;

  static *open(coordinator: Coordinator): Task<CatalogStore> {
    const committed = new EntrySet();
    const enumTypes = new EnumTypes();
    const counters = new Counters(coordinator);
    const session = coordinator.openInternalSession();
    try {
      const transaction = session.begin('read committed');
      yield* counters.load(transaction.latest);
      for (const entry of yield* loadEntries(transaction, enumTypes)) {
        committed.set(entry.id, entry);
        if (entry.kind === 'enum') enumTypes.name(entry.id, entry.name);
      }
      yield* transaction.commit();
    } finally {
      session.close();
    }
    discardOrphans(counters, committed);
    return new CatalogStore(committed, enumTypes, counters);
  }

  private constructor(committed: EntrySet, enumTypes: EnumTypes, counters: Counters) {
    this.enumTypes = enumTypes;
    this.committed = committed;
    this.counters = counters;
    this.ids = new IdAllocator(counters, idRecord, firstUserId);
    this.keyspaces = new IdAllocator(counters, keyspaceRecord, firstUserKeyspace);
    this.statistics = new Statistics(counters, () => {
      for (const revision of this.#revisions.values()) revision.version = this.newVersion();
    });
  }

  databases(): DatabaseDescriptor[] {
    return this.committed.labelled(labels.within(rootId));
  }

  findDatabase(name: string): DatabaseDescriptor | undefined {
    return this.committed.named(rootId, name);
  }

  /**
   * Finds the database for a new connection, after any DROP DATABASE that is under way. The caller
   * registers its session without waiting in between, so that the next one will see it.
   */
  *admit(session: TxnSession, name: string): Task<DatabaseDescriptor> {
    yield* session.lock(nameLock(rootId, name), LockMode.accessShare, true);
    session.unlock(nameLock(rootId, name), LockMode.accessShare);
    session.dependOn(this.#changedAt);
    const database = this.findDatabase(name);
    if (!database) throw new SqlError('3D000', `database "${name}" does not exist`);
    return database;
  }

  editor(database: DatabaseDescriptor): CatalogEditor {
    let revision = this.#revisions.get(database.id);
    if (!revision) {
      revision = { version: this.newVersion(), changedAt: this.#changedAt };
      this.#revisions.set(database.id, revision);
    }
    return new CatalogEditor(this, database, revision);
  }

  noteWrites(table: TableDescriptor, rowDelta: number): void {
    this.statistics.noteWrites(table.keyspace, rowDelta);
  }

  newVersion(): number {
    return ++this.#lastVersion;
  }

  /** When this keyspace became the table's or index's. Infinity while that is not committed. */
  storageCommittedAt({ id, keyspace }: Stored): Timestamp {
    const entry = this.committed.get(id);
    const isCommitted = entry && 'keyspace' in entry && entry.keyspace === keyspace;
    return isCommitted ? (this.#movedAt.get(id) ?? 0) : Infinity;
  }

  /** Makes a committed transaction's changes everyone's. */
  publish(changes: EntrySet, revision: Revision, timestamp: Timestamp): void {
    for (const [id, entry] of changes.slots) {
      if (!entry) {
        this.#revisions.delete(id);
        this.#movedAt.delete(id);
      } else if ('keyspace' in entry && this.storageCommittedAt(entry) === Infinity) {
        this.#movedAt.set(id, timestamp);
      }
      this.committed.set(id, entry ?? undefined);
      if (entry?.kind === 'enum') this.enumTypes.name(id, entry.name);
    }
    revision.version = this.newVersion();
    revision.changedAt = this.#changedAt = timestamp;
  }

  /** `listener` hears of each sequence counter that no descriptor uses any more. */
  onCounterRetired(listener: (counterId: number) => void): void {
    this.#counterListeners.push(listener);
  }

  /** Frees what only `gone` used, now that `successor` stands in its place for good. */
  retire(gone: Entry, successor: Entry | undefined): void {
    if (successor && recordOf(successor) === recordOf(gone)) return;
    if (gone.kind === 'enum') this.enumTypes.forget(gone.id);
    if (gone.kind === 'table') this.statistics.forget(gone.keyspace);
    if (gone.kind === 'sequence') {
      for (const listener of this.#counterListeners) listener(gone.counterId);
    }
  }
}

function* loadEntries(transaction: Transaction, enums: EnumTypes): Task<readonly Entry[]> {
  const stored = yield* readSpan(transaction.latest, keyspaceSpan(entryKeyspace));
  if (stored.size > 0) return [...stored.values()].map((bytes) => decodeEntry(bytes, enums));
  for (const entry of initialEntries) transaction.put(entryKey(entry), encodeEntry(entry));
  return initialEntries;
}

/** The name of the counter record that belongs to an entry. */
function recordOf(entry: Entry): string | undefined {
  if (entry.kind === 'table') return statisticsRecord(entry.keyspace);
  return entry.kind === 'sequence' ? sequenceRecord(entry.counterId) : undefined;
}

function discardOrphans(counters: Counters, committed: EntrySet): void {
  const used = new Set<string | undefined>([idRecord, keyspaceRecord]);
  for (const entry of committed.slots.values()) if (entry) used.add(recordOf(entry));
  for (const name of counters.names()) if (!used.has(name)) counters.discard(name);
}
