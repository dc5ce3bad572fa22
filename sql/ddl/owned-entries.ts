/** Locking and storing any object that has an owner and an access list. */
import type { LockTarget } from '../../txn/api.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { isType } from '../catalog/descriptors.ts';
import { rootId } from '../catalog/entries.ts';
import { definitionLock, nameLock, schemaLock, usageLock } from '../catalog/object-locks.ts';
import type { Session } from '../session/session.ts';
import { lockObject } from '../session/table-locks.ts';
import type { OwnedEntry } from './role-dependents.ts';

function lockOf({ kind, id, name }: OwnedEntry): [LockTarget, LockMode] {
  if (kind === 'database') return [nameLock(rootId, name), LockMode.exclusive];
  if (kind === 'schema') return [schemaLock(id), LockMode.exclusive];
  if (isType({ kind }) || kind === 'function') return [usageLock(id), LockMode.exclusive];
  return [definitionLock(id), LockMode.exclusive];
}

/**
 * Keeps out other changes to the entry, but not its use, and gives it as it is then; undefined if it
 * has been dropped. A table is given without its indexes, so it can be stored as it is.
 */
export function* lockOwned<E extends OwnedEntry>(session: Session, entry: E): Task<E | undefined> {
  yield* lockObject(session, ...lockOf(entry));
  const present = session.catalog.entry(entry.id) as E | undefined;
  const isRenamed = present?.kind === 'database' && present.name !== entry.name;
  return present && isRenamed ? yield* lockOwned(session, present) : present;
}
