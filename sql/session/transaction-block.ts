import type { Savepoint, Snapshot, Timestamp, Transaction } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import type { ForeignKeyDescriptor } from '../catalog/descriptors.ts';
import { applyOnCommit } from '../ddl/temporary.ts';
import { SqlError } from '../errors.ts';
import { Execution } from '../executor/execution.ts';
import { noteAllocation } from '../memory.ts';
import { NotificationRequests } from '../notifications/requests.ts';
import { isolationOf } from '../settings/settings.ts';
import type { ExportedSnapshots } from './exported-snapshots.ts';
import { entryBytes } from './holdings.ts';
import type { Portal } from './portal.ts';
import type { Session } from './session.ts';

/** A foreign key, or a unique key, which has no parent. */
type Deferrable = Pick<
  ForeignKeyDescriptor,
  'name' | 'tableId' | 'deferrable' | 'initiallyDeferred'
> & { readonly parentId?: number };

export interface DeferredCheck {
  readonly constraint: Deferrable;
  readonly run: (execution: Execution) => Task<void>;
}

/** By SET CONSTRAINTS: whether each named constraint, or any other, is deferred. */
interface Deferrals {
  readonly all?: boolean;
  readonly named: ReadonlyMap<string, boolean>;
}

/** All that rolling back to a savepoint restores. */
interface Mark {
  readonly name: string;
  readonly savepoint: Savepoint;
  readonly catalog: number;
  readonly settings: number;
  readonly readOnly: boolean;
  readonly deferrals: Deferrals;
  readonly deferred: DeferredCheck[];
  readonly deferredCount: number;
  readonly notifications: number;
  readonly portals: readonly Portal[];
}

function markBytes({ portals }: Pick<Mark, 'portals'>): number {
  return entryBytes + 8 * portals.length;
}

const noDeferrals: Deferrals = { named: new Map() };

/** A session's transaction as SQL sees it: implicit or begun, its savepoints, and its failure. */
export class TransactionBlock {
  /** ReadyForQuery's code: idle, in a block, or in a failed block. */
  status: 'I' | 'T' | 'E' = 'I';
  /** The request holds several statements, which makes a block of them even without BEGIN. */
  implicit = false;
  /** Whether an earlier statement ran in this transaction. */
  used = false;
  /** As it was asked for. READ UNCOMMITTED runs as READ COMMITTED. */
  isolation = 'read committed';
  readOnly = false;
  /** Only reported: a read-only transaction here never has to wait for a safe snapshot. */
  deferrable: boolean | undefined;
  hasWritten = false;
  startTime = 0;
  /** Set by the first query. */
  snapshotTimestamp: Timestamp | undefined;
  exported: ExportedSnapshots | undefined;
  readonly notifications = new NotificationRequests();
  /** The runs that hold a scratch file. A failed one is closed when the transaction ends. */
  readonly spilling = new Set<Execution>();
  readonly #session: Session;
  #transaction: Transaction | undefined;
  #marks: Mark[] = [];
  #deferrals = noDeferrals;
  #deferred: DeferredCheck[] = [];

  constructor(session: Session) {
    this.#session = session;
  }

  get transaction(): Transaction {
    return this.#transaction ?? this.#begin();
  }

  open(): void {
    if (!this.#transaction) this.#begin();
  }

  get deferred(): readonly DeferredCheck[] {
    return this.#deferred;
  }

  #begin(): Transaction {
    const { settings, txn, activity, statementTime } = this.#session;
    this.isolation = settings.defaultIsolation;
    this.readOnly = settings.defaultReadOnly;
    this.deferrable = undefined;
    this.startTime = statementTime;
    activity.transactionStartedAt = activity.queryStartedAt;
    return (this.#transaction = txn.begin(isolationOf(this.isolation)));
  }

  takeSnapshot(restartable: boolean): Snapshot {
    const snapshot = this.transaction.snapshot(restartable);
    this.snapshotTimestamp = snapshot.timestamp;
    return snapshot;
  }

  setIsolation(isolation: string): void {
    if (isolation === this.isolation) return;
    this.requireFresh('SET TRANSACTION ISOLATION LEVEL', 'must not be called in a subtransaction');
    this.transaction.isolation = isolationOf(isolation);
    this.isolation = isolation;
  }

  setReadOnly(readOnly: boolean): void {
    if (this.readOnly && !readOnly) {
      if (this.#marks.length > 0) {
        const message = 'cannot set transaction read-write mode inside a read-only transaction';
        throw new SqlError('25001', message);
      }
      if (this.snapshotTimestamp !== undefined) {
        throw new SqlError('25001', 'transaction read-write mode must be set before any query');
      }
    }
    this.readOnly = readOnly;
  }

  setDeferrable(deferrable: boolean): void {
    const command = 'SET TRANSACTION [NOT] DEFERRABLE';
    this.requireFresh(command, 'cannot be called within a subtransaction');
    this.deferrable = deferrable;
  }

  requireFresh(command: string, inSubtransaction: string): void {
    if (this.snapshotTimestamp !== undefined) {
      throw new SqlError('25001', `${command} must be called before any query`);
    }
    if (this.#marks.length > 0) throw new SqlError('25001', `${command} ${inSubtransaction}`);
  }

  /** `what` is about to write. */
  requireWritable(what: string): void {
    if (this.readOnly)
      throw new SqlError('25006', `cannot execute ${what} in a read-only transaction`);
    this.hasWritten = true;
  }

  isDeferred({ name, deferrable, initiallyDeferred }: Deferrable): boolean {
    const { named, all } = this.#deferrals;
    return deferrable && (named.get(name) ?? all ?? initiallyDeferred);
  }

  defer(check: DeferredCheck): void {
    noteAllocation(entryBytes);
    this.#deferred.push(check);
  }

  /** Without names, for all constraints. */
  *setDeferred(names: readonly string[] | undefined, deferred: boolean): Task<void> {
    const { all, named } = this.#deferrals;
    this.#deferrals = names
      ? { all, named: new Map([...named, ...names.map((name) => [name, deferred] as const)]) }
      : { ...noDeferrals, all: deferred };
    yield* this.#check(({ constraint }) => !this.isDeferred(constraint));
  }

  *#check(isDue: (check: DeferredCheck) => boolean): Task<void> {
    const due = this.#deferred.filter(isDue);
    // A new array, so that a savepoint's stays as it was.
    this.#deferred = this.#deferred.filter((check) => !isDue(check));
    for (const { run } of due) {
      const execution = new Execution(this.#session, this.transaction, []);
      yield* run(execution);
      yield* execution.finish();
    }
  }

  /** If this throws, the transaction has been rolled back. */
  *commit(): Task<void> {
    const { catalog } = this.#session;
    const transaction = this.#transaction;
    if (!transaction) return this.#end(true);
    try {
      if (this.#deferred.length > 0) yield* this.#check(() => true);
      if (catalog.temporarySchemaId !== undefined) yield* applyOnCommit(this.#session);
      if (catalog.dirty) yield* catalog.prepareCommit(transaction);
      yield* transaction.commit(
        catalog.dirty || this.notifications.count > 0
          ? (timestamp) => this.#publish(timestamp)
          : undefined,
      );
    } catch (error) {
      this.rollback();
      throw error;
    }
    this.#session.reveal();
    this.#end(true);
  }

  #publish(timestamp: Timestamp): void {
    const session = this.#session;
    if (session.catalog.dirty) session.catalog.commit(timestamp);
    this.notifications.commit(session, timestamp);
  }

  rollback(): void {
    this.#transaction?.rollback();
    this.#end(false);
  }

  #end(committed: boolean): void {
    const session = this.#session;
    if (this.#transaction && committed) {
      session.server.transactions.committed++;
      session.catalog.transactions.committed++;
    } else if (this.#transaction) {
      session.server.transactions.rolledBack++;
      session.catalog.transactions.rolledBack++;
    }
    if (this.exported) for (const snapshot of this.exported.values()) snapshot.release();
    this.exported = undefined;
    if (this.spilling.size > 0) for (const execution of this.spilling) execution.close();
    session.portals.endTransaction(committed);
    session.catalog.rollback();
    session.settings.endTransaction(committed);
    session.activity.transactionStartedAt = undefined;
    this.#transaction = undefined;
    this.snapshotTimestamp = undefined;
    this.status = 'I';
    this.used = this.hasWritten = false;
    this.#deferrals = noDeferrals;
    if (this.notifications.count > 0) this.notifications.rollbackTo(0);
    if (this.#marks.length > 0) this.#marks = [];
    if (this.#deferred.length > 0) this.#deferred = [];
  }

  /** After an error. Locks are freed now, not when the client gets round to ROLLBACK. */
  *abort(): Task<void> {
    const inBlock = this.status !== 'I';
    if (this.#marks.length > 0) yield* this.#restore(this.#marks.length - 1);
    else this.rollback();
    if (inBlock) this.status = 'E';
  }

  get savepointBytes(): number {
    return this.#marks.reduce((bytes, mark) => bytes + markBytes(mark), 0);
  }

  savepoint(name: string): void {
    const { catalog, settings, holdings } = this.#session;
    const portals = this.#session.portals.all();
    holdings.add(markBytes({ portals }));
    this.#marks.push({
      name,
      savepoint: this.transaction.savepoint(),
      catalog: catalog.mark(),
      settings: settings.mark(),
      readOnly: this.readOnly,
      deferrals: this.#deferrals,
      deferred: this.#deferred,
      deferredCount: this.#deferred.length,
      notifications: this.notifications.count,
      portals,
    });
  }

  release(name: string): void {
    const [mark] = this.#marks.splice(this.#find(name));
    this.transaction.release(mark.savepoint);
    this.readOnly = mark.readOnly;
  }

  *rollbackTo(name: string): Task<void> {
    yield* this.#restore(this.#find(name));
    this.status = 'T';
  }

  #find(name: string): number {
    const index = this.#marks.findLastIndex((mark) => mark.name === name);
    if (index < 0) throw new SqlError('3B001', `savepoint "${name}" does not exist`);
    return index;
  }

  *#restore(index: number): Task<void> {
    const { catalog, settings, portals } = this.#session;
    const mark = this.#marks[index];
    this.#marks.length = index + 1;
    portals.closeIf((portal) => !mark.portals.includes(portal));
    catalog.rollbackTo(mark.catalog);
    settings.rollbackTo(mark.settings);
    this.notifications.rollbackTo(mark.notifications);
    this.readOnly = mark.readOnly;
    this.#deferrals = mark.deferrals;
    this.#deferred = mark.deferred;
    this.#deferred.length = mark.deferredCount;
    yield* this.transaction.rollbackTo(mark.savepoint);
  }
}
