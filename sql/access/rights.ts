import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import type { RoleDescriptor } from '../catalog/descriptors.ts';
import { type Acl, aclOf, type Owned, publicId, type Securable } from './acl.ts';
import { predefinedRoles } from './builtin-roles.ts';
import { allPrivileges, Privilege, type Privileges } from './privileges.ts';

/** A table, view or sequence. */
export interface SecurableRelation extends Securable {
  readonly columns?: readonly { readonly acl?: Acl; readonly dropped?: boolean }[];
}

const writing = Privilege.insert | Privilege.update | Privilege.delete;

/** What one role may do, by one version of the catalog. A dropped role has what PUBLIC has. */
export class Rights {
  readonly id: number;
  readonly role: RoleDescriptor | undefined;
  readonly isSuperuser: boolean;
  /** The role itself and those whose privileges it has without SET ROLE, nearest first. */
  readonly inherited: ReadonlySet<number>;
  readonly #catalog: CatalogEditor;

  constructor(catalog: CatalogEditor, roleId: number) {
    this.#catalog = catalog;
    this.id = roleId;
    this.role = catalog.role(roleId);
    this.isSuperuser = this.role?.superuser ?? false;
    this.inherited = this.#reach((role) => role.inherit);
  }

  /** The role itself and all that it belongs to, directly or not. */
  get memberOf(): ReadonlySet<number> {
    return this.#reach(() => true);
  }

  isMemberOf(roleId: number): boolean {
    return this.isSuperuser || this.memberOf.has(roleId);
  }

  isAdminOf(roleId: number): boolean {
    const administers = (id: number): boolean | undefined =>
      this.#catalog.role(id)?.memberships.some((each) => each.roleId === roleId && each.admin);
    return this.isSuperuser || [...this.memberOf].some(administers);
  }

  actsAs(roleId: number): boolean {
    return this.isSuperuser || this.inherited.has(roleId);
  }

  owns({ ownerId }: Owned): boolean {
    return this.actsAs(ownerId);
  }

  /** Whether the role has at least one of `privileges` on the object as a whole. */
  may(privileges: Privileges, object: Securable): boolean {
    if (this.isSuperuser) return true;
    return ((this.#listed(aclOf(object), 'privileges') | this.#implied(object)) & privileges) !== 0;
  }

  mayOnColumn(privileges: Privileges, relation: SecurableRelation, position: number): boolean {
    const acl = relation.columns?.[position]?.acl ?? [];
    return this.may(privileges, relation) || (this.#listed(acl, 'privileges') & privileges) !== 0;
  }

  mayOnAnyColumn(privileges: Privileges, relation: SecurableRelation): boolean {
    if (this.may(privileges, relation)) return true;
    return (relation.columns ?? []).some(
      ({ acl = [] }) => this.#listed(acl, 'privileges') & privileges,
    );
  }

  /** Without any positions, one column of the role's choice is enough. */
  mayOnColumns(
    privileges: Privileges,
    relation: SecurableRelation,
    positions: readonly number[],
  ): boolean {
    if (positions.length === 0) return this.mayOnAnyColumn(privileges, relation);
    return positions.every((position) => this.mayOnColumn(privileges, relation, position));
  }

  /** What the role may pass on. An owner always may, even what it has revoked from itself. */
  grantable(object: Omit<Securable, 'name'>): Privileges {
    return this.owns(object)
      ? allPrivileges[object.kind]
      : this.#listed(aclOf(object), 'grantable');
  }

  #listed(acl: Acl, field: 'privileges' | 'grantable'): Privileges {
    let found = 0;
    for (const item of acl) {
      if (item.granteeId === publicId || this.inherited.has(item.granteeId)) found |= item[field];
    }
    return found;
  }

  #implied({ kind }: Securable): Privileges {
    const reads = this.inherited.has(predefinedRoles.pg_read_all_data);
    const writes = this.inherited.has(predefinedRoles.pg_write_all_data);
    if (kind === 'schema') return reads || writes ? Privilege.usage : 0;
    return ((reads ? Privilege.select : 0) | (writes ? writing : 0)) & allPrivileges[kind];
  }

  #reach(follows: (role: RoleDescriptor) => boolean): Set<number> {
    const catalog = this.#catalog;
    const ids = new Set([this.id]);
    // The loop also visits the ids that it adds.
    for (const id of ids) {
      const role = catalog.role(id);
      if (!role || !follows(role)) continue;
      for (const { roleId } of role.memberships) ids.add(roleId);
      if (id === catalog.currentDatabase.ownerId) ids.add(predefinedRoles.pg_database_owner);
    }
    return ids;
  }
}
