/** Choosing names, and keeping two transactions from taking the same one. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { refusal, requireOwner, requirePrivilege } from '../access/checks.ts';
import { Privilege } from '../access/privileges.ts';
import { temporarySchemaAlias } from '../catalog/catalog-editor.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import { isType, type SchemaDescriptor } from '../catalog/descriptors.ts';
import { nameLock, schemaLock } from '../catalog/object-locks.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockObject } from '../session/table-locks.ts';
import { notice } from './lookup.ts';
import { temporarySchema } from './temporary.ts';

export const nameBytesMax = 63;

/** These exist in every database, outside the stored catalog. */
export const systemSchemas: readonly string[] = ['pg_catalog', 'information_schema', 'latchkey'];

/** Undefined if there is no such schema, also after waiting for the lock. */
export function* lockSchema(
  session: Session,
  name: string,
  mode: LockMode,
  authorize = (schema: SchemaDescriptor): void => requireOwner(session, schema),
): Task<SchemaDescriptor | undefined> {
  for (let lockedId: number | undefined; ;) {
    const schema = changeableSchema(session, name);
    if (schema) authorize(schema);
    if (!schema || schema.id === lockedId) return schema;
    yield* lockObject(session, schemaLock(schema.id), mode);
    lockedId = schema.id;
  }
}

export function changeableSchema(session: Session, name: string): SchemaDescriptor | undefined {
  if (systemSchemas.includes(name)) {
    throw new SqlError('42501', `permission denied for schema ${name}`, {
      detail: 'System catalog modifications are currently disallowed.',
    });
  }
  const schema = session.catalog.findSchema(name);
  return schema?.temporary ? undefined : schema;
}

function requireMayCreate(session: Session, schema?: SchemaDescriptor, location?: number): void {
  if (schema && !schema.temporary)
    return requirePrivilege(session, Privilege.create, schema, location);
  const database = session.catalog.currentDatabase;
  if (session.rights.may(Privilege.temporary, database)) return;
  throw refusal(
    `permission denied to create temporary tables in database "${database.name}"`,
    location,
  );
}

/** The schema that a new relation goes into, which then cannot be dropped. */
export function* creationSchema(session: Session, name: QualifiedName): Task<SchemaDescriptor> {
  for (const candidate of name.schema === undefined ? session.searchPath.schemas : [name.schema]) {
    if (candidate === temporarySchemaAlias) {
      requireMayCreate(session, undefined, name.location);
      return yield* temporarySchema(session);
    }
    const schema = yield* lockSchema(session, candidate, LockMode.accessShare, (found) =>
      requireMayCreate(session, found, name.location),
    );
    if (schema) return schema;
  }
  const message =
    name.schema === undefined
      ? 'no schema has been selected to create in'
      : `schema "${name.schema}" does not exist`;
  throw new SqlError('3F000', message, { location: name.location });
}

/** False if the name is taken. Waits for an open transaction that has claimed it. */
export function* claimName(session: Session, parentId: number, name: string): Task<boolean> {
  if (session.catalog.findChild(parentId, name)) return false;
  yield* lockObject(session, nameLock(parentId, name), LockMode.accessExclusive);
  return !session.catalog.findChild(parentId, name);
}

/** False, after a notice, if the name is taken and the statement said IF NOT EXISTS. */
export function* claimRelationName(
  session: Session,
  schemaId: number,
  name: string,
  ifNotExists = false,
): Task<boolean> {
  requireMayCreate(session, session.catalog.schema(schemaId));
  if (yield* claimName(session, schemaId, name)) return true;
  const holder = session.catalog.findChild(schemaId, name);
  if (isType(holder) && holder.kind !== 'composite') {
    throw new SqlError('42710', `type "${name}" already exists`, {
      hint: "A relation has an associated type of the same name, so you must use a name that doesn't conflict with any existing type.",
    });
  }
  const message = `relation "${name}" already exists`;
  if (!ifNotExists) throw new SqlError('42P07', message);
  notice(session, `${message}, skipping`, '42P07');
  return false;
}

/** Picks and claims a default name such as `orders_id_seq`. It never waits for one. */
export function* chooseRelationName(
  session: Session,
  table: { readonly schemaId: number; readonly name: string },
  columns: readonly string[],
  suffix: 'pkey' | 'key' | 'excl' | 'idx' | 'seq',
): Task<string> {
  const { catalog } = session;
  const namesConstraint = suffix !== 'idx' && suffix !== 'seq';
  const isFree = (name: string): boolean =>
    !catalog.findChild(table.schemaId, name) &&
    !(namesConstraint && catalog.hasConstraint(table.schemaId, name));
  for (let attempt = 0; ; attempt++) {
    const name = composeName(table.name, columns, suffix, attempt);
    if (!isFree(name)) continue;
    const target = nameLock(table.schemaId, name);
    if ((yield* lockObject(session, target, LockMode.accessExclusive, false)) && isFree(name))
      return name;
  }
}

/** As in PostgreSQL, a default name differs from those of all constraints in the schema. */
export function chooseConstraintName(
  { catalog }: Session,
  table: { readonly schemaId: number; readonly name: string },
  columns: readonly string[],
  suffix: 'check' | 'fkey',
  isTaken?: (name: string) => boolean,
): string {
  for (let attempt = 0; ; attempt++) {
    const name = composeName(table.name, columns, suffix, attempt);
    const relation = catalog.findChild(table.schemaId, name);
    if (relation?.kind === 'index' && relation.constraint) continue;
    if (!catalog.hasConstraint(table.schemaId, name) && !isTaken?.(name)) return name;
  }
}

/** Joins the parts, shortening the longer of the first two until the name fits. */
function composeName(
  table: string,
  words: readonly string[],
  label: string,
  attempt: number,
): string {
  const columns = words.join('_');
  const suffix = label + (attempt || '');
  const room = nameBytesMax - suffix.length - (columns ? 2 : 1);
  let tableBytes = Buffer.byteLength(table);
  let columnBytes = Buffer.byteLength(columns);
  while (tableBytes + columnBytes > room) {
    if (tableBytes > columnBytes) tableBytes--;
    else columnBytes--;
  }
  const middle = columns ? `_${clip(columns, columnBytes)}` : '';
  return `${clip(table, tableBytes)}${middle}_${suffix}`;
}

/** The whole characters that fit into so many bytes. */
function clip(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}
