import type { Node } from '@pgsql/types';
import type { Snapshot } from '../../txn/api.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { Needs } from '../access/needs.ts';
import { bindStatement, type BoundStatement } from '../binder/bind-statement.ts';
import type { Slot, SlotSources } from '../binder/slots.ts';
import { StatementContext, type TableUse } from '../binder/statement-context.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { concurrentChange, tableAsOf } from '../catalog/history.ts';
import { SqlError } from '../errors.ts';
import { Compiler } from '../executor/compiler.ts';
import { ExplainingCompiler } from '../executor/explain.ts';
import type { Opener } from '../executor/operator.ts';
import { Planner, type ReadableTables } from '../planner/planner.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import type { SqlType } from '../types/type.ts';
import type { ResultColumn } from './client.ts';
import type { Session } from './session.ts';
import { lockObject } from './table-locks.ts';

/** A query that is ready to run, in any session that sees the same catalog and search path. */
export class CompiledQuery {
  readonly verb: BoundStatement['verb'];
  readonly columns: readonly ResultColumn[] | undefined;
  readonly parameterTypes: readonly SqlType[];
  readonly slots: readonly Slot[];
  readonly tables: readonly TableUse[];
  /** Names what a read-only transaction must refuse. */
  readonly writes: string | undefined;
  readonly open: Opener;
  /** In a cluster such a query cannot have to restart, so it need not wait for the clocks. */
  readonly readsOneKey: boolean;
  /** The WITH queries that write, which must be read to their end. */
  readonly sideEffects: readonly Opener[];
  /** The literals that other statements may vary; undefined if no other may use this plan. */
  readonly freeLiterals: ReadonlySet<number> | undefined;
  readonly #catalogVersion: number;
  readonly #searchPath: string;
  readonly #needs: Needs;
  /** The roles that were found to have what it needs. That holds as long as the plan is valid. */
  readonly #permitted = new Set<number>();

  constructor(bound: BoundStatement, statement: StatementContext, readable?: ReadableTables) {
    const { session, slots } = statement;
    const planner = new Planner(statement, readable);
    const compiler = new (bound.explain ? ExplainingCompiler : Compiler)(statement, planner);
    this.open = compiler.projection(bound);
    this.sideEffects = statement.writingTables.map((table) => compiler.commonTable(table));
    if (bound.explain && compiler instanceof ExplainingCompiler) {
      this.open = compiler.explain([this.open, ...this.sideEffects], bound.explain);
      this.sideEffects = [];
    }
    this.readsOneKey = compiler.keysRead <= 1;
    this.verb = bound.verb;
    this.columns = bound.resultColumns;
    this.parameterTypes = slots.parameterTypes;
    this.slots = slots.slots;
    this.tables = statement.tables;
    this.writes = statement.writes;
    this.freeLiterals = slots.shareable && !readable ? slots.freeLiterals() : undefined;
    this.#catalogVersion = readable ? -1 : session.catalog.version;
    this.#searchPath = session.searchPath.key;
    this.#needs = statement.needs;
  }

  /** Due before each run, while the plan is valid for the session. */
  requirePrivileges(session: Session): void {
    const { roleId } = session.settings;
    if (this.#permitted.has(roleId)) return;
    this.#needs.check(session);
    this.#permitted.add(roleId);
  }

  isValidFor(session: Session): boolean {
    return (
      this.#catalogVersion === session.catalog.version &&
      this.#searchPath === session.searchPath.key
    );
  }

  /** Takes the table locks, unless that or anything else needs `compileQuery`'s slower way. */
  tryAdmit(session: Session): boolean {
    const { transaction } = session;
    if (!this.isValidFor(session) || hasOldSnapshot(session)) return false;
    if (session.server.catalogs.mayBeStale) return false;
    for (const { target, mode } of this.tables)
      if (!transaction.tryLock(target, mode)) return false;
    return true;
  }

  /** Like `tryAdmit`, but waits. False if the query must be compiled again. */
  *admit(session: Session, snapshot?: Snapshot): Task<boolean> {
    if (!this.isValidFor(session)) return false;
    yield* lockTables(session, this.tables);
    return this.isValidFor(session) && !(yield* readableTables(session, this.tables, snapshot));
  }
}

export function compileQuery(
  session: Session,
  node: Node,
  sources?: SlotSources,
): Task<CompiledQuery> {
  return compileBound(session, (statement) => bindStatement(node, statement), sources);
}

/**
 * Binds, locks the tables that this found, and starts again if the catalog changed meanwhile. So
 * the result, an error included, is what binding under those locks would give. `snapshot` is given
 * if the query is to read through one that was taken earlier.
 */
export function* compileBound(
  session: Session,
  bind: (statement: StatementContext) => BoundStatement,
  sources?: SlotSources,
  snapshot?: Snapshot,
): Task<CompiledQuery> {
  for (;;) {
    const { version } = session.catalog;
    const statement = new StatementContext(session, sources);
    let bound: BoundStatement | SqlError;
    try {
      bound = bind(statement);
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      bound = error;
    }
    yield* lockTables(session, statement.tables);
    const readable = yield* readableTables(session, statement.tables, snapshot);
    if (session.catalog.version !== version) continue;
    if (bound instanceof SqlError) throw bound;
    return new CompiledQuery(bound, statement, readable);
  }
}

function* lockTables(session: Session, tables: readonly TableUse[]): Task<void> {
  const { transaction } = session;
  yield* session.server.catalogs.refresh();
  // As in PostgreSQL, a transaction's one snapshot dates from before its first query waits.
  if (transaction.isolation !== 'read committed') session.takeSnapshot().release();
  for (const { target, mode } of tables) yield* lockObject(session, target, mode);
}

function hasOldSnapshot({ block, catalog }: Session): boolean {
  const { transaction } = block;
  if (transaction.isolation === 'read committed') return false;
  const changedAt = catalog.dirty ? Infinity : catalog.changedAt;
  return (block.snapshotTimestamp ?? Infinity) < changedAt || transaction.hidesValues();
}

/** Storage that is newer than the snapshot must not be read. Undefined if there is none. */
function* readableTables(
  session: Session,
  tables: readonly TableUse[],
  earlier?: Snapshot,
): Task<ReadableTables | undefined> {
  const isOutdated = earlier && earlier.timestamp < session.catalog.changedAt;
  if (!isOutdated && !hasOldSnapshot(session)) return undefined;
  const readable = new Map<number, TableDescriptor | null>();
  const snapshot = earlier ?? session.takeSnapshot();
  for (const { table, mode } of tables) {
    if (table.kind !== 'table') continue;
    const past =
      session.catalog.findTable(table.id) &&
      (yield* tableAsOf(snapshot, session.catalog, table.id));
    const mayWrite = session.block.hasWritten || mode !== LockMode.accessShare;
    if (!past || past.rewritten) {
      readable.set(table.id, session.block.hasWritten ? table : null);
    } else if (past.keyspace !== table.keyspace) {
      if (mayWrite) throw concurrentChange(table.name);
      readable.set(table.id, {
        ...table,
        keyspace: past.keyspace,
        primaryKey: undefined,
        indexes: [],
      });
    } else {
      // An index could lead to the row that hides another, or leave out one whose entry is hidden.
      const hides = (keyspace: number): boolean =>
        session.transaction.hidesValues(keyspaceSpan(keyspace));
      const hidesRows = hides(table.keyspace);
      const indexes = table.indexes.filter(
        ({ keyspace }) => past.indexKeyspaces.includes(keyspace) && !hidesRows && !hides(keyspace),
      );
      if (hidesRows || indexes.length < table.indexes.length)
        readable.set(table.id, { ...table, indexes });
    }
  }
  if (!earlier) snapshot.release();
  return readable.size > 0 ? readable : undefined;
}
