/** The catalogs of roles, their members, their settings and their default privileges. */
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import type { DatabaseDescriptor, RoleDescriptor, StoredSetting } from '../catalog/descriptors.ts';
import { rootId } from '../catalog/entries.ts';
import { SqlArray } from '../types/array-value.ts';
import { narrow } from '../types/integer.ts';
import type { Value } from '../types/type.ts';
import { aclValue } from './acl-text.ts';
import { classIds, systemSchemas } from './builtin-objects.ts';
import { type Definition, defineCatalogTable, defineCatalogView, type Fields } from './define.ts';
import { listedSystemRelations } from './relations.ts';

const hiddenPassword = '********';

function eachRole(
  records: (role: RoleDescriptor, catalog: CatalogEditor) => Fields | Fields[],
): Definition['records'] {
  return (_, { session: { catalog } }) =>
    catalog.roles().flatMap<Fields>((role) => records(role, catalog));
}

function expiry({ validUntil }: RoleDescriptor): Value {
  if (validUntil === undefined) return null;
  return Number.isFinite(Number(validUntil)) ? narrow(BigInt(validUntil)) : Number(validUntil);
}

function configuration(
  settings: readonly StoredSetting[] = [],
  databaseId?: number,
): SqlArray | null {
  const chosen = settings.filter((setting) => setting.databaseId === databaseId);
  return chosen.length > 0
    ? SqlArray.of(chosen.map(({ name, value }) => `${name}=${value}`))
    : null;
}

function roleFields(role: RoleDescriptor): Fields {
  return {
    oid: role.id,
    rolname: role.name,
    rolsuper: role.superuser,
    rolinherit: role.inherit,
    rolcreaterole: role.createRole,
    rolcreatedb: role.createDatabase,
    rolcanlogin: role.login,
    rolreplication: role.replication,
    rolbypassrls: role.bypassRowSecurity,
    rolconnlimit: role.connectionLimit,
    rolvaliduntil: expiry(role),
  };
}

defineCatalogTable('pg_authid', classIds.role, {
  columns: `oid:oid rolname rolsuper:bool rolinherit:bool rolcreaterole:bool rolcreatedb:bool
    rolcanlogin:bool rolreplication:bool rolbypassrls:bool rolconnlimit:int4 rolpassword:text
    rolvaliduntil:timestamptz`,
  secret: true,
  records: eachRole((role) => ({ ...roleFields(role), rolpassword: role.password })),
});

defineCatalogView('pg_roles', {
  columns: `rolname rolsuper:bool rolinherit:bool rolcreaterole:bool rolcreatedb:bool
    rolcanlogin:bool rolreplication:bool rolconnlimit:int4 rolpassword:text
    rolvaliduntil:timestamptz rolbypassrls:bool rolconfig:_text oid:oid`,
  keys: { oid: 1 },
  typicalRows: 20,
  records: eachRole((role) => ({
    ...roleFields(role),
    rolpassword: hiddenPassword,
    rolconfig: configuration(role.settings),
  })),
});

for (const [name, secret] of [
  ['pg_user', false],
  ['pg_shadow', true],
] as const) {
  defineCatalogView(name, {
    columns: `usename usesysid:oid usecreatedb:bool usesuper:bool userepl:bool usebypassrls:bool
      passwd:text valuntil:timestamptz useconfig:_text`,
    secret,
    records: eachRole((role) => {
      if (!role.login) return [];
      return {
        usename: role.name,
        usesysid: role.id,
        usecreatedb: role.createDatabase,
        usesuper: role.superuser,
        userepl: role.replication,
        usebypassrls: role.bypassRowSecurity,
        passwd: secret ? role.password : hiddenPassword,
        valuntil: expiry(role),
        useconfig: configuration(role.settings),
      };
    }),
  });
}

defineCatalogView('pg_group', {
  columns: 'groname grosysid:oid grolist:_oid',
  records: eachRole(({ id, name, login }, catalog) => {
    if (login) return [];
    const members = catalog
      .roles()
      .filter((each) => each.memberships.some(({ roleId }) => roleId === id));
    return { groname: name, grosysid: id, grolist: SqlArray.of(members.map((each) => each.id)) };
  }),
});

defineCatalogTable('pg_auth_members', 1261, {
  columns: 'roleid:oid member:oid grantor:oid admin_option:bool',
  records: eachRole(({ id, memberships }) =>
    memberships.map(({ roleId, grantorId, admin }) => ({
      roleid: roleId,
      member: id,
      grantor: grantorId,
      admin_option: admin,
    })),
  ),
});

defineCatalogTable('pg_db_role_setting', 2964, {
  columns: 'setdatabase:oid setrole:oid setconfig:_text',
  changing: true,
  records(_, { session: { catalog } }) {
    const databases = catalog.children<DatabaseDescriptor>(rootId);
    const ofRole = ({ id, settings }: RoleDescriptor): Fields[] =>
      [undefined, ...databases.map((each) => each.id)].map((setdatabase) => ({
        setdatabase,
        setrole: id,
        setconfig: configuration(settings, setdatabase),
      }));
    return [
      ...databases.map(({ id, settings }) => ({
        setdatabase: id,
        setconfig: configuration(settings),
      })),
      ...catalog
        .roles()
        .filter(({ settings }) => settings)
        .flatMap(ofRole),
    ].filter(({ setconfig }) => setconfig !== null);
  },
});

const defaultAclLetters = { table: 'r', sequence: 'S', function: 'f', enum: 'T', schema: 'n' };

defineCatalogTable('pg_default_acl', 826, {
  columns: 'oid:oid defaclrole:oid defaclnamespace:oid defaclobjtype:char defaclacl:_aclitem',
  records: (objects, { session: { catalog } }) =>
    [catalog.currentDatabase, ...objects.schemas].flatMap((holder) =>
      (holder.defaultAcls ?? []).map(({ kind, ownerId, acl }) => ({
        oid: objects.derivedId(holder.id, `defaults ${kind} ${ownerId}`),
        defaclrole: ownerId,
        defaclnamespace: holder.kind === 'schema' ? holder.id : 0,
        defaclobjtype: defaultAclLetters[kind],
        defaclacl: aclValue(catalog, acl),
      })),
    ),
});

// `pg_dump` writes out any list of a built-in object that differs from these.
defineCatalogTable('pg_init_privs', 3394, {
  columns: 'objoid:oid classoid:oid objsubid:int4 privtype:char initprivs:_aclitem',
  records: (_, { session: { catalog } }) =>
    [...systemSchemas, ...listedSystemRelations()]
      .filter(({ acl }) => acl)
      .map(({ kind, id, acl }) => ({
        objoid: id,
        classoid: kind === 'schema' ? classIds.schema : classIds.relation,
        privtype: 'i',
        initprivs: aclValue(catalog, acl),
      })),
});
