import type { Coordinator, Timestamp, Transaction, TxnSession } from '../../txn/api.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { publicId } from '../access/acl.ts';
import { firstRoleId, initialRoles, predefinedRoles } from '../access/builtin-roles.ts';
import { allPrivileges, Privilege } from '../access/privileges.ts';
import { SqlError } from '../errors.ts';
import { CatalogEditor } from './catalog-editor.ts';
import { ChangeLog, type Changes } from './change-log.ts';
import { Counters, IdAllocator, internally } from './counters.ts';
import type { DatabaseDescriptor, RoleDescriptor, TableDescriptor } from './descriptors.ts';
import { type Entry, labels, rolesId, rootId } from './entries.ts';
import { EntrySet } from './entry-set.ts';
import { OwnTypes } from './own-types.ts';
import { nameLock } from './object-locks.ts';
import { sequenceRecord } from './sequences.ts';
import { Statistics, statisticsRecord } from './statistics.ts';
import {
  decodeEntry,
  encodeEntry,
  entryKey,
  firstUserId,
  firstUserKeyspace,
  readEntries,
} from './stored-form.ts';

const { pg_database_owner: databaseOwnerId } = predefinedRoles;

/** The schema that a new database starts with. Only the database's owner may create in it. */
export const publicSchema = {
  name: 'public',
  comment: 'standard public schema',
  ownerId: databaseOwnerId,
  acl: [
    { granteeId: databaseOwnerId, privileges: allPrivileges.schema },
    { granteeId: publicId, privileges: Privilege.usage },
  ].map((item) => ({ ...item, grantorId: databaseOwnerId, grantable: 0 })),
};

function initialEntries(): Entry[] {
  return [
    { kind: 'database', id: 5, name: 'postgres', ownerId: firstRoleId },
    { kind: 'schema', id: 2200, databaseId: 5, ...publicSchema },
    ...initialRoles(),
  ];
}

const idRecord = 'next id';
const keyspaceRecord = 'next keyspace';
const transactionRecord = 'next transaction';
/** PostgreSQL reserves the lower ones. */
const firstTransactionId = 3;

/** The state of one database's committed catalog, shared by its sessions. */
export interface Revision {
  version: number;
  changedAt: Timestamp;
  /** Those that have ended on this node. They are counted here since this goes with the database. */
  readonly transactions: { committed: number; rolledBack: number };
}

export type Stored = Pick<TableDescriptor, 'id' | 'keyspace'>;

/** Every database's newest committed catalog, in memory. */
export class CatalogStore {
  readonly committed = new EntrySet();
  readonly ownTypes = new OwnTypes();
  readonly counters: Counters;
  readonly statistics: Statistics;
  readonly ids: IdAllocator;
  readonly keyspaces: IdAllocator;
  /** For the transactions that ask for one. */
  readonly transactionIds: IdAllocator;
  /** Only in a cluster. */
  readonly changeLog: ChangeLog | undefined;
  readonly #revisions = new Map<number, Revision>();
  readonly #counterListeners: ((counterId: number) => void)[] = [];
  /** When a table or index got its keyspace and had it filled, or a little later. */
  readonly #movedAt = new Map<number, Timestamp>();
  #lastVersion = 0;
  #changedAt: Timestamp = 0;

  static *open(coordinator: Coordinator): Task<CatalogStore> {
    const store = new CatalogStore(coordinator);
    const entries = yield* internally(coordinator, loadOrFound);
    if (store.changeLog) yield* store.changeLog.refresh();
    else store.#adopt({ entries, whole: true, timestamp: 0 });
    const records = yield* store.counters.readAll();
    // In a cluster, what looks like an orphan may belong to another node's open transaction.
    if (!store.changeLog) store.#discardOrphans(records);
    store.statistics.load(records);
    return store;
  }

  private constructor(coordinator: Coordinator) {
    const { cluster } = coordinator;
    this.counters = new Counters(coordinator);
    this.ids = new IdAllocator(this.counters, idRecord, firstUserId);
    this.keyspaces = new IdAllocator(this.counters, keyspaceRecord, firstUserKeyspace);
    this.transactionIds = new IdAllocator(this.counters, transactionRecord, firstTransactionId);
    this.statistics = new Statistics(this.counters, cluster?.mesh, () => {
      for (const revision of this.#revisions.values()) revision.version = this.newVersion();
    });
    this.changeLog =
      cluster && new ChangeLog(coordinator, cluster, (changes) => this.#adopt(changes));
  }

  close(): void {
    this.changeLog?.close();
  }

  /** Whether another node may have committed a change that is not in memory yet. */
  get mayBeStale(): boolean {
    return this.changeLog !== undefined && !this.changeLog.isCurrent;
  }

  /** Due at the start of a statement, and after each lock that it takes on a catalog object. */
  *refresh(): Task<void> {
    if (this.changeLog && this.mayBeStale) yield* this.changeLog.refresh();
  }

  databases(): DatabaseDescriptor[] {
    return this.committed.labelled(labels.within(rootId));
  }

  findDatabase(name: string): DatabaseDescriptor | undefined {
    return this.committed.named(rootId, name);
  }

  findRole(name: string): RoleDescriptor | undefined {
    return this.committed.named(rolesId, name);
  }

  /**
   * Finds the database for a new connection, after any DROP DATABASE that is under way. The caller
   * registers its session without waiting in between, so that the next one will see it.
   */
  *admit(session: TxnSession, name: string): Task<DatabaseDescriptor> {
    yield* session.lock(nameLock(rootId, name), LockMode.accessShare, true);
    yield* this.refresh();
    session.unlock(nameLock(rootId, name), LockMode.accessShare);
    session.dependOn(this.#changedAt);
    const database = this.findDatabase(name);
    if (!database) throw new SqlError('3D000', `database "${name}" does not exist`);
    return database;
  }

  editor(database: DatabaseDescriptor): CatalogEditor {
    let revision = this.#revisions.get(database.id);
    if (!revision) {
      const transactions = { committed: 0, rolledBack: 0 };
      revision = { version: this.newVersion(), changedAt: this.#changedAt, transactions };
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

  /** Makes committed changes everyone's. `null` stands for a deleted entry. */
  publish(
    changes: ReadonlyMap<number, Entry | null>,
    revisions: Iterable<Revision>,
    timestamp: Timestamp,
  ): void {
    let changesAll = false;
    for (const [id, entry] of changes) {
      const before = this.committed.get(id);
      const kind = (entry ?? before)?.kind;
      const wasBuilding = before?.kind === 'index' && before.building;
      // Either decides what the sessions of other databases may do.
      changesAll ||= kind === 'role' || (kind === 'database' && this.#revisions.has(id));
      if (!entry) {
        this.#revisions.delete(id);
        this.#movedAt.delete(id);
      } else if (
        'keyspace' in entry &&
        (wasBuilding || this.storageCommittedAt(entry) === Infinity)
      ) {
        this.#movedAt.set(id, timestamp);
      }
      this.committed.set(id, entry ?? undefined);
      if (entry?.kind === 'enum' || entry?.kind === 'composite') this.ownTypes.name(entry);
    }
    this.#changedAt = Math.max(this.#changedAt, timestamp);
    for (const revision of changesAll ? this.#revisions.values() : revisions) {
      revision.version = this.newVersion();
      revision.changedAt = Math.max(revision.changedAt, timestamp);
    }
  }

  /** `listener` hears of each sequence counter that no descriptor uses any more. */
  onCounterRetired(listener: (counterId: number) => void): void {
    this.#counterListeners.push(listener);
  }

  /** Frees what only `gone` used, now that `successor` stands in its place for good. */
  retire(gone: Entry, successor: Entry | undefined): void {
    const record = recordOf(gone);
    if (this.#forget(gone, successor) && record) this.counters.discard(record);
  }

  /** The part of `retire` that every node does. False if `successor` uses the same. */
  #forget(gone: Entry, successor: Entry | undefined): boolean {
    if (successor && recordOf(successor) === recordOf(gone)) return false;
    if (gone.kind === 'enum' || gone.kind === 'composite') this.ownTypes.forget(gone.id);
    if (gone.kind === 'table') this.statistics.forget(gone.keyspace);
    if (gone.kind === 'sequence') {
      for (const listener of this.#counterListeners) listener(gone.counterId);
    }
    return true;
  }

  /** Takes in entries that were read from the store. */
  #adopt({ entries, whole, timestamp }: Changes): void {
    const changes = new Map<number, Entry | null>();
    if (whole) for (const id of this.committed.slots.keys()) changes.set(id, null);
    for (const [id, bytes] of entries) {
      changes.set(id, bytes === undefined ? null : decodeEntry(bytes, this.ownTypes));
    }
    for (const [id, entry] of changes) {
      const gone = this.committed.get(id);
      if (gone) this.#forget(gone, entry ?? undefined);
    }
    this.publish(changes, this.#revisions.values(), timestamp);
  }

  /** A crash or a shutdown may have come before their deletion. */
  #discardOrphans(records: Map<string, string>): void {
    const used = new Set<string | undefined>([idRecord, keyspaceRecord, transactionRecord]);
    for (const entry of this.committed.slots.values()) if (entry) used.add(recordOf(entry));
    for (const name of records.keys()) {
      if (used.has(name)) continue;
      this.counters.discard(name);
      records.delete(name);
    }
  }
}

/** A new store gets its first database. Of several nodes that start at once, one writes it. */
function* loadOrFound(transaction: Transaction): Task<Changes['entries']> {
  const stored = yield* readEntries(transaction.latest);
  if (stored.size > 0) return stored;
  for (const entry of initialEntries()) {
    const bytes = encodeEntry(entry);
    stored.set(entry.id, (yield* transaction.insert(entryKey(entry), bytes)) ?? bytes);
  }
  yield* transaction.commit();
  return stored;
}

/** The name of the counter record that belongs to an entry. */
function recordOf(entry: Entry): string | undefined {
  if (entry.kind === 'table') return statisticsRecord(entry.keyspace);
  return entry.kind === 'sequence' ? sequenceRecord(entry.counterId) : undefined;
}
