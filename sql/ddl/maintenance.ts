/** VACUUM, ANALYZE and LOCK TABLE. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { ownerIdOf, permissionDenied, requirePrivilege } from '../access/checks.ts';
import { Privilege, type Privileges } from '../access/privileges.ts';
import { Rights } from '../access/rights.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { SchemaDescriptor, ViewDescriptor } from '../catalog/descriptors.ts';
import { kindOf, type RelationEntry } from '../catalog/entries.ts';
import { missingRelation } from '../catalog/relation-names.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockObject, lockRelation, tableLockTarget } from '../session/table-locks.ts';
import { notSupportedFor, requireColumn } from './lookup.ts';
import { sampleStatistics } from './sample.ts';

export interface Maintenance {
  readonly command: 'vacuum' | 'analyze';
  readonly analyze: boolean;
  readonly skipLocked: boolean;
  readonly verbose: boolean;
  /** Empty for every table of the database. */
  readonly tables: readonly { readonly name: QualifiedName; readonly columns: string[] }[];
}

/** The store cleans up by itself, so VACUUM only waits for it, after which scans are fast again. */
export function* maintain(session: Session, job: Maintenance): Task<void> {
  const { catalog, transaction } = session;
  if (job.command === 'vacuum') yield* session.server.coordinator.finishResolution();
  for (const { entry, columns } of yield* targetsOf(session, job)) {
    const { rights } = session;
    const isGone = (): boolean => {
      const message = `skipping ${job.command} of "${entry.name}" --- relation no longer exists`;
      if (catalog.findById(entry.id)) return false;
      if (job.tables.length > 0) warn(session, '42P01', message);
      return true;
    };
    if (isGone()) continue;
    if (!rights.actsAs(ownerIdOf(catalog, entry)) && !rights.owns(catalog.currentDatabase)) {
      const problem = `only table or database owner can ${job.command} it`;
      if (job.tables.length > 0) warn(session, '01000', `skipping "${entry.name}" --- ${problem}`);
      continue;
    }
    if (entry.kind !== 'table') {
      const problem = `cannot ${job.command} non-tables or special system tables`;
      warn(session, '01000', `skipping "${entry.name}" --- ${problem}`);
      continue;
    }
    const savepoint = transaction.savepoint();
    const target = tableLockTarget(entry.id);
    if (!(yield* lockObject(session, target, LockMode.shareUpdateExclusive, !job.skipLocked))) {
      warn(session, '55P03', `skipping ${job.command} of "${entry.name}" --- lock not available`);
    } else if (!isGone() && job.analyze) {
      const table = catalog.table(entry.id);
      for (const column of columns) requireColumn(table, column);
      const statistics = yield* sampleStatistics(session, table);
      yield* session.server.catalogs.statistics.set(table.keyspace, statistics);
      const message = `"${table.name}": ${statistics.rows} estimated total rows`;
      if (job.verbose) session.notice({ severity: 'INFO', code: '00000', message });
    }
    // Statistics are not transactional, so this only frees the table before the next one is locked.
    if (!session.inBlock) yield* transaction.rollbackTo(savepoint);
    transaction.release(savepoint);
  }
}

interface Target {
  readonly entry: RelationEntry;
  readonly columns: readonly string[];
}

function* targetsOf(session: Session, job: Maintenance): Task<Target[]> {
  const { catalog, searchPath, transaction } = session;
  if (job.tables.length === 0) {
    return catalog
      .children<SchemaDescriptor>(catalog.database.id)
      .flatMap((schema) => catalog.children<RelationEntry>(schema.id))
      .flatMap((entry) => (entry.kind === 'table' ? [{ entry, columns: [] }] : []));
  }
  const targets: Target[] = [];
  for (const { name, columns } of job.tables) {
    // The name is looked up after any DROP that is under way, but its lock is not kept.
    const savepoint = transaction.savepoint();
    if (!job.skipLocked) yield* lockRelation(session, name, LockMode.accessShare, () => {});
    yield* transaction.rollbackTo(savepoint);
    transaction.release(savepoint);
    const entry = catalog.findByName(name, searchPath);
    if (!entry) throw missingRelation(catalog, name);
    targets.push({ entry, columns });
  }
  return targets;
}

function warn(session: Session, code: string, message: string): void {
  session.notice({ severity: 'WARNING', code, message });
}

function privilegesToLock(mode: LockMode): Privileges {
  if (mode === LockMode.accessShare) return Privilege.select;
  const changing = Privilege.update | Privilege.delete | Privilege.truncate;
  return mode === LockMode.rowExclusive ? changing | Privilege.insert : changing;
}

export function* lockTables(
  session: Session,
  names: readonly QualifiedName[],
  mode: LockMode,
  wait: boolean,
): Task<void> {
  if (!session.inBlock) {
    throw new SqlError('25P01', 'LOCK TABLE can only be used in transaction blocks');
  }
  for (const name of names) {
    const entry = session.catalog.findByName(name, session.searchPath);
    if (entry && !['table', 'view'].includes(kindOf(entry))) {
      throw new SqlError('42809', `cannot lock relation "${entry.name}"`, {
        detail: notSupportedFor(entry),
      });
    }
    const privileges = privilegesToLock(mode);
    const written = name.schema === undefined ? name.name : `${name.schema}.${name.name}`;
    const lock = (_: Session, id: number): Task<void> =>
      lockOrRefuse(session, id, written, mode, wait);
    const relation = yield* lockRelation(
      session,
      name,
      mode,
      (found) => requirePrivilege(session, privileges, found),
      lock,
    );
    if (!relation) throw missingRelation(session.catalog, name);
    if (relation.kind === 'view') yield* lockBeneath(session, relation, mode, wait, new Set());
  }
}

function* lockOrRefuse(
  session: Session,
  id: number,
  name: string,
  mode: LockMode,
  wait: boolean,
): Task<void> {
  if (yield* lockObject(session, tableLockTarget(id), mode, wait)) return;
  throw new SqlError('55P03', `could not obtain lock on relation "${name}"`);
}

/** A view stands for what it reads, as far as its owner may lock that. */
function* lockBeneath(
  session: Session,
  view: ViewDescriptor,
  mode: LockMode,
  wait: boolean,
  visited: Set<number>,
): Task<void> {
  if (visited.has(view.id)) return;
  visited.add(view.id);
  const { catalog } = session;
  const rights = view.securityInvoker ? session.rights : new Rights(catalog, view.ownerId);
  for (const { id } of view.uses) {
    const part = catalog.findById(id);
    if (part?.kind !== 'table' && part?.kind !== 'view') continue;
    if (!rights.may(privilegesToLock(mode), part)) throw permissionDenied(part);
    yield* lockOrRefuse(session, id, part.name, mode, wait);
    if (part.kind === 'view') yield* lockBeneath(session, part, mode, wait, visited);
  }
}
