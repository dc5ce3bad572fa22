import type { LockTarget } from '../../txn/api.ts';
import type { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { RelationDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import type { Session } from './session.ts';

export function tableLockTarget(tableId: number): LockTarget {
  return { space: 'table', name: String(tableId) };
}

/** Afterwards the catalog shows all that earlier holders of the lock have committed. */
export function* lockObject(
  session: Session,
  target: LockTarget,
  mode: LockMode,
  wait = true,
): Task<boolean> {
  if (!(yield* session.transaction.lock(target, mode, wait))) return false;
  const { catalogs } = session.server;
  if (catalogs.mayBeStale) yield* catalogs.refresh();
  return true;
}

export function lockTable(
  session: Session,
  tableId: number,
  mode: LockMode,
  wait = true,
): Task<boolean> {
  return lockObject(session, tableLockTarget(tableId), mode, wait);
}

/**
 * Locks what the name stands for, which may be something else once the lock is granted. `authorize`
 * runs before the wait too, so that no role can queue for a lock that it has no right to.
 */
export function* lockRelation(
  session: Session,
  name: QualifiedName,
  mode: LockMode,
  authorize: (relation: RelationDescriptor) => void,
  wait = true,
): Task<RelationDescriptor | undefined> {
  let lockedId: number | undefined;
  for (;;) {
    const relation = session.catalog.findRelation(name, session.searchPath);
    if (relation) authorize(relation);
    if (!relation || relation.id === lockedId) return relation;
    if (!(yield* lockTable(session, relation.id, mode, wait))) {
      const written = name.schema === undefined ? name.name : `${name.schema}.${name.name}`;
      throw new SqlError('55P03', `could not obtain lock on relation "${written}"`);
    }
    lockedId = relation.id;
  }
}
