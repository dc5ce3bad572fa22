/** Finding, moving and dropping enums, domains and composite types. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requireMayDrop, requireOwner } from '../access/checks.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { TypeDescriptor } from '../catalog/descriptors.ts';
import { usageLock } from '../catalog/object-locks.ts';
import { SqlError, unsupported } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockObject } from '../session/table-locks.ts';
import { findType } from '../types/registry.ts';
import type { DropOptions } from './definitions.ts';
import { Demolition } from './demolition.ts';
import { notice } from './lookup.ts';
import { claimName, creationSchema } from './names.ts';

/** What `to` leaves out stays as it is. */
export function* moveType(
  session: Session,
  name: QualifiedName,
  to: Partial<QualifiedName>,
): Task<void> {
  const type = yield* requireType(session, name);
  const home = session.catalog.schema(type.schemaId).name;
  if (to.schema === home) return;
  const newName = to.name ?? type.name;
  const schemaId = yield* claimTypeName(session, { schema: to.schema ?? home, name: newName });
  session.catalog.put(session.transaction, { ...type, schemaId, name: newName });
}

export function* dropTypes(
  session: Session,
  names: readonly QualifiedName[],
  { ifExists, cascade }: DropOptions,
  onlyDomains: boolean,
): Task<void> {
  const demolition = new Demolition(session);
  for (const name of names) {
    const type = yield* lockType(session, name, LockMode.accessExclusive, requireMayDrop);
    if (onlyDomains && type && type.kind !== 'domain')
      throw new SqlError('42809', `"${type.name}" is not a domain`);
    if (type) yield* demolition.addObject(type);
    else if (ifExists) notice(session, `${missingType(session, name).message}, skipping`);
    else throw missingType(session, name);
  }
  yield* demolition.carryOut(cascade);
}

/** Keeps out other changes to the type, but not its use. */
export function* requireType(session: Session, name: QualifiedName): Task<TypeDescriptor> {
  const type = yield* lockType(session, name, LockMode.exclusive, requireOwner);
  if (!type) throw missingType(session, name);
  return type;
}

export function findUserType(session: Session, name: QualifiedName): TypeDescriptor {
  refuseBuiltin(name);
  const type = session.catalog.findType(name, session.searchPath);
  if (!type) throw missingType(session, name);
  return type;
}

function refuseBuiltin({ schema = 'pg_catalog', name }: QualifiedName): void {
  if (schema === 'pg_catalog' && findType(name))
    throw unsupported(`changing the built-in type ${name}`);
}

export function* lockType(
  session: Session,
  name: QualifiedName,
  mode: LockMode,
  authorize: (session: Session, type: TypeDescriptor) => void,
): Task<TypeDescriptor | undefined> {
  refuseBuiltin(name);
  for (let lockedId: number | undefined; ;) {
    const type = session.catalog.findType(name, session.searchPath);
    if (type) authorize(session, type);
    if (!type || type.id === lockedId) return type;
    yield* lockObject(session, usageLock(type.id), mode);
    lockedId = type.id;
  }
}

/** Gives the schema's id. */
export function* claimTypeName(session: Session, name: QualifiedName): Task<number> {
  const schema = yield* creationSchema(session, name);
  if (schema.temporary) throw unsupported('a temporary type');
  if (yield* claimName(session, schema.id, name.name)) return schema.id;
  throw new SqlError('42710', `type "${name.name}" already exists`);
}

export function missingType({ catalog }: Session, { schema, name }: QualifiedName): SqlError {
  if (schema === undefined) return new SqlError('42704', `type "${name}" does not exist`);
  if (!catalog.findSchema(schema))
    return new SqlError('3F000', `schema "${schema}" does not exist`);
  return new SqlError('42704', `type "${schema}.${name}" does not exist`);
}
