import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { hasAttribute, refusal, requireMember, requireOwner } from '../access/checks.ts';
import type {
  DatabaseDescriptor,
  RoleDescriptor,
  SchemaDescriptor,
} from '../catalog/descriptors.ts';
import { rootId, type SchemaMember } from '../catalog/entries.ts';
import { nameLock } from '../catalog/object-locks.ts';
import { publicSchema } from '../catalog/catalog-store.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockObject } from '../session/table-locks.ts';
import { copyDatabase } from './copy-database.ts';
import { waitUntilUnused } from './database-users.ts';
import { removeEntry } from './demolition.ts';
import { notice } from './lookup.ts';
import { claimName } from './names.ts';

/** Both stand for an empty database. Nobody can connect to them. */
const templates: readonly string[] = ['template0', 'template1'];

export type DatabaseOptions = Pick<DatabaseDescriptor, 'connectionLimit' | 'isTemplate'>;

export function* createDatabase(
  session: Session,
  name: string,
  owner: RoleDescriptor,
  options: DatabaseOptions,
  templateName = 'template1',
): Task<void> {
  if (!hasAttribute(session, 'createDatabase'))
    throw refusal('permission denied to create database');
  requireMember(session, owner);
  const isEmpty = templates.includes(templateName);
  const template = isEmpty
    ? undefined
    : yield* lockDatabase(session, templateName, LockMode.accessShare, (found) => {
        if (found.isTemplate || session.rights.owns(found)) return;
        throw refusal(`permission denied to copy database "${templateName}"`);
      });
  if (!isEmpty && !template) {
    throw new SqlError('3D000', `template database "${templateName}" does not exist`);
  }
  yield* claimDatabaseName(session, name);
  const { ids } = session.server.catalogs;
  const { catalog, transaction } = session;
  const databaseId = yield* ids.allocate();
  catalog.put(transaction, {
    kind: 'database',
    id: databaseId,
    name,
    ownerId: owner.id,
    ...options,
    defaultAcls: template?.defaultAcls,
  });
  if (template) return yield* copyDatabase(session, template, databaseId);
  const id = yield* ids.allocate();
  catalog.put(transaction, { kind: 'schema', id, databaseId, ...publicSchema });
}

export function* dropDatabase(
  session: Session,
  name: string,
  { ifExists, force }: { readonly ifExists: boolean; readonly force: boolean },
): Task<void> {
  const database = yield* lockDatabase(session, name, LockMode.accessExclusive);
  if (!database) {
    if (!ifExists) throw missingDatabase(name);
    notice(session, `database "${name}" does not exist, skipping`);
    return;
  }
  const { catalog } = session;
  if (database.isTemplate) throw new SqlError('42809', 'cannot drop a template database');
  if (database.id === catalog.database.id) {
    throw new SqlError('55006', 'cannot drop the currently open database');
  }
  yield* waitUntilUnused(session, database, force);
  yield* session.server.catalogs.refresh();

  for (const schema of catalog.children<SchemaDescriptor>(database.id)) {
    for (const relation of catalog.children<SchemaMember>(schema.id)) {
      if (relation.kind !== 'index') removeEntry(session, relation);
      const pause = session.server.pacer.pause();
      if (pause) yield pause;
    }
    removeEntry(session, schema);
  }
  removeEntry(session, database);
}

function missingDatabase(name: string): SqlError {
  return new SqlError('3D000', `database "${name}" does not exist`);
}

export function findDatabase({ catalog }: Session, name: string): DatabaseDescriptor {
  const database = catalog.findChild<DatabaseDescriptor>(rootId, name);
  if (!database) throw missingDatabase(name);
  return database;
}

export function* alterDatabase(
  session: Session,
  name: string,
  options: DatabaseOptions,
): Task<void> {
  const database = yield* requireDatabase(session, name, LockMode.exclusive);
  session.catalog.put(session.transaction, { ...database, ...options });
}

/** Locks a database of the current role's. */
export function* requireDatabase(
  session: Session,
  name: string,
  mode: LockMode,
): Task<DatabaseDescriptor> {
  const database = yield* lockDatabase(session, name, mode);
  if (!database) throw missingDatabase(name);
  return database;
}

export function* renameDatabase(session: Session, name: string, newName: string): Task<void> {
  const database = yield* requireDatabase(session, name, LockMode.accessExclusive);
  if (!hasAttribute(session, 'createDatabase'))
    throw refusal('permission denied to rename database');
  yield* claimDatabaseName(session, newName);
  if (database.id === session.catalog.database.id) {
    throw new SqlError('0A000', 'current database cannot be renamed');
  }
  yield* waitUntilUnused(session, database, false);
  session.catalog.put(session.transaction, { ...database, name: newName });
}

function* claimDatabaseName(session: Session, name: string): Task<void> {
  if (templates.includes(name) || !(yield* claimName(session, rootId, name))) {
    throw new SqlError('42P04', `database "${name}" already exists`);
  }
}

/** New connections to the database wait while this lock is held exclusively. */
function* lockDatabase(
  session: Session,
  name: string,
  mode: LockMode,
  authorize = (database: DatabaseDescriptor): void => requireOwner(session, database),
): Task<DatabaseDescriptor | undefined> {
  for (let locked = false; ; locked = true) {
    const database = session.catalog.findChild<DatabaseDescriptor>(rootId, name);
    if (database) authorize(database);
    if (!database || locked) return database;
    yield* lockObject(session, nameLock(rootId, name), mode);
  }
}
