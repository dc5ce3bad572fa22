import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requireMayDrop, requireOwner } from '../access/checks.ts';
import { newOwnership } from '../access/new-objects.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import type { EnumDescriptor, EnumValue } from '../catalog/descriptors.ts';
import { keyBetween } from '../catalog/enum-types.ts';
import { usageLock } from '../catalog/object-locks.ts';
import { SqlError, unsupported } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockObject } from '../session/table-locks.ts';
import { findType } from '../types/registry.ts';
import type { DropOptions } from './definitions.ts';
import { Demolition } from './demolition.ts';
import { notice } from './lookup.ts';
import { claimName, creationSchema, nameBytesMax } from './names.ts';

export interface NewLabel {
  readonly label: string;
  readonly ifNotExists: boolean;
  /** Without one, the label goes last. */
  readonly neighbour?: string;
  readonly after: boolean;
}

export function* createEnum(
  session: Session,
  name: QualifiedName,
  labels: readonly string[],
): Task<void> {
  const schemaId = yield* claimTypeName(session, name);
  const values: EnumValue[] = [];
  const seen = new Set<string>();
  for (const label of labels) {
    checkLabel(label);
    if (seen.has(label)) throw new SqlError('23505', labelExists(label));
    seen.add(label);
    values.push({ label, key: keyBetween(values.at(-1)?.key) });
  }
  const { ids, enumTypes } = session.server.catalogs;
  const id = yield* ids.allocate();
  enumTypes.name(id, name.name);
  const ownership = newOwnership(session.catalog, 'enum', session.rights.id, schemaId);
  session.catalog.put(session.transaction, {
    kind: 'enum',
    id,
    schemaId,
    name: name.name,
    values,
    ...ownership,
  });
}

export function* addLabel(session: Session, name: QualifiedName, added: NewLabel): Task<void> {
  const { label, neighbour, after } = added;
  const type = yield* requireEnum(session, name);
  const { values } = type;
  checkLabel(label);
  if (values.some((value) => value.label === label)) {
    if (!added.ifNotExists) throw new SqlError('42710', labelExists(label));
    return notice(session, `${labelExists(label)}, skipping`, '42710');
  }
  const at = neighbour === undefined ? values.length : placeOf(type, neighbour) + Number(after);
  const key = keyBetween(values[at - 1]?.key, values[at]?.key);
  session.catalog.put(session.transaction, {
    ...type,
    values: values.toSpliced(at, 0, { label, key }),
  });
}

export function* renameLabel(
  session: Session,
  name: QualifiedName,
  old: string,
  label: string,
): Task<void> {
  const type = yield* requireEnum(session, name);
  checkLabel(label);
  const at = placeOf(type, old);
  if (type.values.some((value) => value.label === label)) {
    throw new SqlError('42710', labelExists(label));
  }
  const values = type.values.with(at, { ...type.values[at], label });
  session.catalog.put(session.transaction, { ...type, values });
}

/** What `to` leaves out stays as it is. */
export function* moveEnum(
  session: Session,
  name: QualifiedName,
  to: Partial<QualifiedName>,
): Task<void> {
  const type = yield* requireEnum(session, name);
  const home = session.catalog.schema(type.schemaId).name;
  if (to.schema === home) return;
  const newName = to.name ?? type.name;
  const schemaId = yield* claimTypeName(session, { schema: to.schema ?? home, name: newName });
  session.catalog.put(session.transaction, { ...type, schemaId, name: newName });
}

export function* dropEnums(
  session: Session,
  names: readonly QualifiedName[],
  { ifExists, cascade }: DropOptions,
): Task<void> {
  const demolition = new Demolition(session);
  for (const name of names) {
    const type = yield* lockEnum(session, name, LockMode.accessExclusive, requireMayDrop);
    if (type) yield* demolition.addEnum(type);
    else if (ifExists) notice(session, `${missingType(session, name).message}, skipping`);
    else throw missingType(session, name);
  }
  yield* demolition.carryOut(cascade);
}

/** Keeps out other changes to the enum, but not its use. */
export function* requireEnum(session: Session, name: QualifiedName): Task<EnumDescriptor> {
  const type = yield* lockEnum(session, name, LockMode.exclusive, requireOwner);
  if (!type) throw missingType(session, name);
  return type;
}

export function findEnum(session: Session, name: QualifiedName): EnumDescriptor {
  refuseBuiltin(name);
  const type = session.catalog.findEnum(name, session.searchPath);
  if (!type) throw missingType(session, name);
  return type;
}

function refuseBuiltin({ schema = 'pg_catalog', name }: QualifiedName): void {
  if (schema === 'pg_catalog' && findType(name))
    throw unsupported(`changing the built-in type ${name}`);
}

function* lockEnum(
  session: Session,
  name: QualifiedName,
  mode: LockMode,
  authorize: (session: Session, type: EnumDescriptor) => void,
): Task<EnumDescriptor | undefined> {
  refuseBuiltin(name);
  for (let lockedId: number | undefined; ;) {
    const type = session.catalog.findEnum(name, session.searchPath);
    if (type) authorize(session, type);
    if (!type || type.id === lockedId) return type;
    yield* lockObject(session, usageLock(type.id), mode);
    lockedId = type.id;
  }
}

/** Gives the schema's id. */
function* claimTypeName(session: Session, name: QualifiedName): Task<number> {
  const schema = yield* creationSchema(session, name);
  if (schema.temporary) throw unsupported('a temporary type');
  if (yield* claimName(session, schema.id, name.name)) return schema.id;
  throw new SqlError('42710', `type "${name.name}" already exists`);
}

function missingType({ catalog }: Session, { schema, name }: QualifiedName): SqlError {
  if (schema === undefined) return new SqlError('42704', `type "${name}" does not exist`);
  if (!catalog.findSchema(schema))
    return new SqlError('3F000', `schema "${schema}" does not exist`);
  return new SqlError('42704', `type "${schema}.${name}" does not exist`);
}

function placeOf({ values }: EnumDescriptor, label: string): number {
  const at = values.findIndex((value) => value.label === label);
  if (at < 0) throw new SqlError('22023', `"${label}" is not an existing enum label`);
  return at;
}

function checkLabel(label: string): void {
  if (Buffer.byteLength(label) <= nameBytesMax) return;
  throw new SqlError('42602', `invalid enum label "${label}"`, {
    detail: `Labels must be ${nameBytesMax} bytes or less.`,
  });
}

function labelExists(label: string): string {
  return `enum label "${label}" already exists`;
}
