import type { LockTarget } from '../../txn/api.ts';
import { finished } from '../../txn/eager.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { RelationDescriptor } from '../catalog/descriptors.ts';
import { definitionLock } from '../catalog/object-locks.ts';
import type { Session } from './session.ts';

/** By the low bits of the id. A transaction knows an object that it has locked before at a glance. */
const recentTargets = new Array<{ tableId: number; target: LockTarget } | undefined>(256);

export function tableLockTarget(tableId: number): LockTarget {
  const slot = tableId % recentTargets.length;
  const known = recentTargets[slot];
  if (known?.tableId === tableId) return known.target;
  const target = { space: 'table', name: String(tableId) } as const;
  recentTargets[slot] = { tableId, target };
  return target;
}

/** Afterwards the catalog shows all that earlier holders of the lock have committed. */
export function lockObject(
  session: Session,
  target: LockTarget,
  mode: LockMode,
  wait = true,
): Task<boolean> {
  const isHeld = wait && session.transaction.tryLock(target, mode);
  if (isHeld && !session.server.catalogs.mayBeStale) return finished(true);
  return awaitObject(session, target, mode, wait);
}

function* awaitObject(
  session: Session,
  target: LockTarget,
  mode: LockMode,
  wait: boolean,
): Task<boolean> {
  if (!(yield* session.transaction.lock(target, mode, wait))) return false;
  const { catalogs } = session.server;
  if (catalogs.mayBeStale) yield* catalogs.refresh();
  return true;
}

/** In the modes that DDL takes to change a relation, it keeps GRANT away too. */
export function* lockTable(session: Session, tableId: number, mode: LockMode): Task<void> {
  yield* lockObject(session, tableLockTarget(tableId), mode);
  if (mode < LockMode.shareUpdateExclusive || mode === LockMode.share) return;
  const kind = session.catalog.entry(tableId)?.kind;
  if (kind && kind !== 'index')
    yield* lockObject(session, definitionLock(tableId), LockMode.exclusive);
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
  lock = lockTable,
): Task<RelationDescriptor | undefined> {
  let lockedId: number | undefined;
  for (;;) {
    const relation = session.catalog.findRelation(name, session.searchPath);
    if (relation) authorize(relation);
    if (!relation || relation.id === lockedId) return relation;
    yield* lock(session, relation.id, mode);
    lockedId = relation.id;
  }
}
