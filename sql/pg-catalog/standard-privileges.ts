/** `information_schema`'s views of roles and of what they have granted or been granted. */
import { type Acl, aclOf, publicId, withItem } from '../access/acl.ts';
import { allPrivileges, eachPrivilege, type Privileges } from '../access/privileges.ts';
import type { Session } from '../session/session.ts';
import { defineStandardView, type Fields } from './define.ts';
import type { ListedColumn, ListedRelation } from './relations.ts';
import { yesOrNo } from './standard-columns.ts';

/** One record for each privilege that a role of the session's has given or got. */
function grants(
  { catalog, rights }: Session,
  relation: ListedRelation,
  acl: Acl,
  { among, withPublic }: { among: Privileges; withPublic: boolean },
): Fields[] {
  const concerns = (id: number): boolean => (id === publicId ? withPublic : rights.actsAs(id));
  return acl
    .filter(({ granteeId, grantorId }) => concerns(granteeId) || concerns(grantorId))
    .flatMap(({ granteeId, grantorId, privileges, grantable }) =>
      eachPrivilege(privileges & among).map(({ bit, name }) => ({
        grantor: catalog.role(grantorId)?.name,
        grantee: catalog.role(granteeId)?.name ?? 'PUBLIC',
        table_catalog: catalog.database.name,
        table_schema: catalog.schema(relation.schemaId).name,
        table_name: relation.name,
        privilege_type: name,
        is_grantable: yesOrNo((grantable & bit) !== 0 || granteeId === relation.ownerId),
      })),
    );
}

for (const withPublic of [true, false]) {
  defineStandardView(withPublic ? 'table_privileges' : 'role_table_grants', {
    columns: `grantor grantee table_catalog table_schema table_name privilege_type:varchar
      is_grantable:varchar with_hierarchy:varchar`,
    records: ({ tables, views }, { session }) =>
      [...tables.filter(({ materialized }) => !materialized), ...views]
        .flatMap((relation) =>
          grants(session, relation, aclOf(relation), { among: allPrivileges.table, withPublic }),
        )
        .map((record) =>
          Object.assign(record, { with_hierarchy: yesOrNo(record.privilege_type === 'SELECT') }),
        ),
  });

  defineStandardView(withPublic ? 'column_privileges' : 'role_column_grants', {
    columns: `grantor grantee table_catalog table_schema table_name column_name
      privilege_type:varchar is_grantable:varchar`,
    records: ({ tables, views }, { session }) =>
      [...tables.filter(({ materialized }) => !materialized), ...views].flatMap((relation) =>
        relation.columns.flatMap(({ name, acl = [], dropped }: ListedColumn) => {
          const both = dropped ? [] : acl.reduce(withItem, aclOf(relation));
          return grants(session, relation, both, { among: allPrivileges.column, withPublic }).map(
            (record) => Object.assign(record, { column_name: name }),
          );
        }),
      ),
  });
}

defineStandardView('enabled_roles', {
  columns: 'role_name',
  records: (_, { session: { catalog, rights } }) =>
    catalog.roles().flatMap(({ id, name }) => (rights.actsAs(id) ? { role_name: name } : [])),
});

defineStandardView('applicable_roles', {
  columns: 'grantee role_name is_grantable:varchar',
  records: (_, { session: { catalog, rights } }) =>
    catalog
      .roles()
      .filter(({ id }) => rights.actsAs(id))
      .flatMap(({ name, memberships }) =>
        memberships.map(({ roleId, admin }) => ({
          grantee: name,
          role_name: catalog.role(roleId)?.name,
          is_grantable: yesOrNo(admin),
        })),
      ),
});
