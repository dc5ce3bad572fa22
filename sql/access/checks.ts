/** Checks of the current role's rights, which fail with PostgreSQL's words. */
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import { isType, type RoleDescriptor } from '../catalog/descriptors.ts';
import type { DatabaseObject } from '../catalog/entries.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import type { Securable } from './acl.ts';
import type { Privileges } from './privileges.ts';

export function nounOf(object: { readonly kind: string; readonly materialized?: unknown }): string {
  return isType(object) ? 'type' : object.materialized ? 'materialized view' : object.kind;
}

export function refusal(message: string, location?: number): SqlError {
  return new SqlError('42501', message, { location });
}

export function permissionDenied(object: Securable, location?: number): SqlError {
  return refusal(`permission denied for ${nounOf(object)} ${object.name}`, location);
}

/** Any one of `privileges` is enough. */
export function requirePrivilege(
  { rights }: Session,
  privileges: Privileges,
  object: Securable,
  location?: number,
): void {
  if (!rights.may(privileges, object)) throw permissionDenied(object, location);
}

/** An index belongs to its table's owner. */
export function ownerIdOf(catalog: CatalogEditor, entry: DatabaseObject): number {
  return (entry.kind === 'index' ? catalog.table(entry.tableId) : entry).ownerId;
}

export function requireOwner({ rights, catalog }: Session, entry: DatabaseObject): void {
  if (rights.actsAs(ownerIdOf(catalog, entry))) return;
  throw refusal(`must be owner of ${nounOf(entry)} ${entry.name}`);
}

/** A schema's owner may drop whatever is in it. */
export function requireMayDrop(session: Session, entry: DatabaseObject): void {
  if ('schemaId' in entry && session.rights.owns(session.catalog.schema(entry.schemaId))) return;
  requireOwner(session, entry);
}

/** `action` completes "must be superuser to". */
export function requireSuperuser({ rights }: Session, action: string): void {
  if (!rights.isSuperuser) throw refusal(`must be superuser to ${action}`);
}

export function requireMember({ rights }: Session, role: RoleDescriptor): void {
  if (!rights.isMemberOf(role.id)) throw refusal(`must be member of role "${role.name}"`);
}

export function hasAttribute({ rights }: Session, name: 'createRole' | 'createDatabase'): boolean {
  return rights.isSuperuser || rights.role?.[name] === true;
}

export function requireRole(catalog: CatalogEditor, name: string): RoleDescriptor {
  const role = catalog.findRole(name);
  if (!role) throw new SqlError('42704', `role "${name}" does not exist`);
  return role;
}

/** A session outlives the DROP ROLE of its role. */
export function roleWithId(catalog: CatalogEditor, id: number): RoleDescriptor {
  const role = catalog.role(id);
  if (!role) throw new SqlError('42704', `invalid role OID: ${id}`);
  return role;
}
