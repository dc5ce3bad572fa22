import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requireMember, requirePrivilege } from '../access/checks.ts';
import { newOwnership } from '../access/new-objects.ts';
import { Privilege } from '../access/privileges.ts';
import type { RoleDescriptor, SchemaDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import type { DropOptions } from './definitions.ts';
import { Demolition } from './demolition.ts';
import { notice } from './lookup.ts';
import { changeableSchema, claimName, lockSchema, systemSchemas } from './names.ts';

export function* createSchema(
  session: Session,
  name: string,
  owner: RoleDescriptor,
  ifNotExists: boolean,
): Task<void> {
  requirePrivilege(session, Privilege.create, session.catalog.currentDatabase);
  requireMember(session, owner);
  if (yield* claimSchemaName(session, name)) {
    const id = yield* session.server.catalogs.ids.allocate();
    const databaseId = session.catalog.database.id;
    session.catalog.put(session.transaction, {
      kind: 'schema',
      id,
      databaseId,
      name,
      ...newOwnership(session.catalog, 'schema', owner.id),
    });
  } else if (ifNotExists) notice(session, `schema "${name}" already exists, skipping`, '42P06');
  else throw new SqlError('42P06', `schema "${name}" already exists`);
}

function missingSchema(name: string): SqlError {
  return new SqlError('3F000', `schema "${name}" does not exist`);
}

export function findSchema(session: Session, name: string): SchemaDescriptor {
  const schema = changeableSchema(session, name);
  if (!schema) throw missingSchema(name);
  return schema;
}

/** Locks a schema of the current role's. */
export function* requireSchema(
  session: Session,
  name: string,
  mode: LockMode,
): Task<SchemaDescriptor> {
  const schema = yield* lockSchema(session, name, mode);
  if (!schema) throw missingSchema(name);
  return schema;
}

export function* renameSchema(session: Session, name: string, newName: string): Task<void> {
  // This mode lets tables be created meanwhile, but not the schema be dropped or renamed.
  const schema = yield* requireSchema(session, name, LockMode.exclusive);
  requirePrivilege(session, Privilege.create, session.catalog.currentDatabase);
  if (!(yield* claimSchemaName(session, newName))) {
    throw new SqlError('42P06', `schema "${newName}" already exists`);
  }
  session.catalog.put(session.transaction, { ...schema, name: newName });
}

export function* dropSchemas(
  session: Session,
  names: readonly string[],
  { ifExists, cascade }: DropOptions,
): Task<void> {
  const demolition = new Demolition(session);
  for (const name of names) {
    const schema = yield* lockSchema(session, name, LockMode.accessExclusive);
    if (schema) yield* demolition.addSchema(schema);
    else if (ifExists) notice(session, `schema "${name}" does not exist, skipping`);
    else throw missingSchema(name);
  }
  yield* demolition.carryOut(cascade);
}

function* claimSchemaName(session: Session, name: string): Task<boolean> {
  if (name.startsWith('pg_')) {
    throw new SqlError('42939', `unacceptable schema name "${name}"`, {
      detail: 'The prefix "pg_" is reserved for system schemas.',
    });
  }
  if (systemSchemas.includes(name)) return false;
  return yield* claimName(session, session.catalog.database.id, name);
}
