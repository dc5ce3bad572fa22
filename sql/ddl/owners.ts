/** OWNER TO, REASSIGN OWNED and DROP OWNED. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { type Acl, defaultAcl, handedOver, revoked } from '../access/acl.ts';
import {
  hasAttribute,
  permissionDenied,
  refusal,
  requireMember,
  requirePrivilege,
} from '../access/checks.ts';
import { sameAcl } from '../access/new-objects.ts';
import { Privilege } from '../access/privileges.ts';
import { Rights } from '../access/rights.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import { isType, type RoleDescriptor } from '../catalog/descriptors.ts';
import type { RelationEntry } from '../catalog/entries.ts';
import { schemaLock, usageLock } from '../catalog/object-locks.ts';
import { firstUserId } from '../catalog/stored-form.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockObject, lockTable } from '../session/table-locks.ts';
import { Demolition } from './demolition.ts';
import { lockOwned } from './owned-entries.ts';
import { databaseIdOf, objectsNaming, type OwnedEntry } from './role-dependents.ts';

/** The caller has locked the relation, and checked that it is the current role's. */
export function* setRelationOwner(
  session: Session,
  entry: RelationEntry,
  owner: RoleDescriptor,
): Task<void> {
  const { catalog } = session;
  if (entry.kind === 'index') {
    if (catalog.table(entry.tableId).ownerId === owner.id) return;
    const message = `cannot change owner of index "${entry.name}"`;
    const fields = { hint: "Change the ownership of the index's table, instead." };
    return session.notice({ severity: 'WARNING', code: '42809', message, fields });
  }
  if (entry.kind === 'sequence' && entry.owner && entry.ownerId !== owner.id) {
    const { name } = catalog.table(entry.owner.tableId);
    throw new SqlError('0A000', `cannot change owner of sequence "${entry.name}"`, {
      detail: `Sequence "${entry.name}" is linked to table "${name}".`,
    });
  }
  yield* setOwner(session, entry, owner);
}

/** The caller has locked the object, and checked that it is the current role's. */
export function* setOwner(session: Session, entry: OwnedEntry, owner: RoleDescriptor): Task<void> {
  if (entry.ownerId === owner.id) return;
  requireMayHandOver(session, entry, owner);
  const { catalog, transaction } = session;
  const handOver = (id: number): void => {
    const present = catalog.entry(id) as OwnedEntry;
    const changed = withLists(present, (acl) => handedOver(acl, present.ownerId, owner.id));
    catalog.put(transaction, { ...changed, ownerId: owner.id });
  };
  handOver(entry.id);
  for (const { id } of catalog.sequencesOwnedBy(entry.id)) {
    yield* lockTable(session, id, LockMode.accessExclusive);
  }
  for (const { id } of catalog.sequencesOwnedBy(entry.id)) handOver(id);
}

/** A role can only do by this what it could do by dropping the object and making it anew. */
function requireMayHandOver(session: Session, entry: OwnedEntry, owner: RoleDescriptor): void {
  const { catalog, rights } = session;
  if (rights.isSuperuser) return;
  requireMember(session, owner);
  if (entry.kind === 'schema') {
    requirePrivilege(session, Privilege.create, catalog.currentDatabase);
  } else if (entry.kind !== 'database') {
    const schema = catalog.schema(entry.schemaId);
    if (schema.temporary || new Rights(catalog, owner.id).may(Privilege.create, schema)) return;
    throw permissionDenied(schema);
  } else if (!hasAttribute(session, 'createDatabase')) {
    throw refusal('permission denied to change owner of database');
  }
}

/** The entry with its own list and those of its columns changed. */
function withLists<E extends OwnedEntry>(entry: E, change: (acl: Acl) => Acl | undefined): E {
  const changed = { ...entry, acl: entry.acl && change(entry.acl) };
  if (!('columns' in entry)) return changed;
  const columns = entry.columns.map((column) => {
    const acl = column.acl && change(column.acl);
    return { ...column, acl: acl?.length ? acl : undefined };
  });
  return { ...changed, columns };
}

/** In this database, and the databases themselves. */
function objectsInReach({ catalog }: Session, role: RoleDescriptor, action: string): OwnedEntry[] {
  if (role.id < firstUserId) {
    const reason = 'because they are required by the database system';
    throw new SqlError('2BP01', `cannot ${action} objects owned by role ${role.name} ${reason}`);
  }
  return objectsNaming(catalog, role.id).filter(
    (entry) => entry.kind === 'database' || databaseIdOf(catalog, entry) === catalog.database.id,
  );
}

export function* reassignOwned(
  session: Session,
  roles: readonly RoleDescriptor[],
  heir: RoleDescriptor,
): Task<void> {
  if (![...roles, heir].every(({ id }) => session.rights.actsAs(id))) {
    throw refusal('permission denied to reassign objects');
  }
  for (const role of roles) {
    for (const found of objectsInReach(session, role, 'reassign ownership of')) {
      if (found.ownerId !== role.id || (found.kind === 'sequence' && found.owner)) continue;
      const entry = yield* lockOwned(session, found);
      if (entry?.ownerId === role.id) yield* setOwner(session, entry, heir);
    }
  }
}

export function* dropOwned(
  session: Session,
  roles: readonly RoleDescriptor[],
  cascade: boolean,
): Task<void> {
  const { catalog } = session;
  if (!roles.every(({ id }) => session.rights.actsAs(id))) {
    throw refusal('permission denied to drop objects');
  }
  const demolition = new Demolition(session);
  for (const role of roles) {
    for (const found of objectsInReach(session, role, 'drop')) {
      if (found.kind === 'sequence' && found.owner && found.ownerId === role.id) continue;
      const entry = yield* lockOwned(session, found);
      if (!entry) continue;
      if (entry.kind === 'database' || entry.ownerId !== role.id) {
        catalog.put(session.transaction, withoutRole(catalog, entry, role.id));
      } else if (entry.kind === 'schema') {
        yield* lockObject(session, schemaLock(entry.id), LockMode.accessExclusive);
        yield* demolition.addSchema(entry);
      } else if (isType(entry) || entry.kind === 'function') {
        yield* lockObject(session, usageLock(entry.id), LockMode.accessExclusive);
        yield* demolition.addObject(entry);
      } else {
        yield* lockTable(session, entry.id, LockMode.accessExclusive);
        yield* demolition.addRelation(entry);
      }
    }
  }
  yield* demolition.carryOut(cascade);
}

/** Without what the role was given, what it passed on, and its default privileges. */
function withoutRole(catalog: CatalogEditor, entry: OwnedEntry, roleId: number): OwnedEntry {
  const { kind, ownerId } = entry;
  const optionsOf = (acl: Acl, id: number): number =>
    new Rights(catalog, id).grantable({ kind, ownerId, acl });
  const strip = (acl: Acl): Acl =>
    acl
      .filter(({ granteeId, grantorId }) => granteeId === roleId || grantorId === roleId)
      .reduce<Acl>((rest, item) => revoked(rest, item, true, optionsOf), acl);
  const stripped = ownerId === roleId ? entry : withLists(entry, strip);
  if (!('defaultAcls' in stripped) || databaseIdOf(catalog, entry) !== catalog.database.id) {
    return stripped;
  }
  const defaultAcls = stripped.defaultAcls
    ?.map((each) => ({ ...each, acl: each.acl.filter(({ granteeId }) => granteeId !== roleId) }))
    .filter((each) => each.ownerId !== roleId)
    .filter(
      (each) => !sameAcl(each.acl, kind === 'schema' ? [] : defaultAcl(each.kind, each.ownerId)),
    );
  return { ...stripped, defaultAcls };
}
