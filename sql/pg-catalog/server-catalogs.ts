/** The catalogs of databases, schemas, roles and other things that hold objects. */
import { SqlArray } from '../types/array-value.ts';
import {
  btreeMethodId,
  byteCollationId,
  catalogSchemaId,
  classIds,
  databaseOwnerId,
  defaultCollationId,
  defaultTablespaceId,
  heapMethodId,
  ownerId,
  ownerName,
  roleNames,
  utf8EncodingId,
} from './builtin-objects.ts';
import { defineCatalogTable, defineCatalogView } from './define.ts';
import { schemaNames } from './relations.ts';

const locale = 'C.UTF-8';

/** As PostgreSQL sets it up. `pg_dump` would write out any difference. */
const publicPrivileges = SqlArray.of([
  'pg_database_owner=UC/pg_database_owner',
  '=U/pg_database_owner',
]);

export function schemaOwnerId(name: string): number {
  return name === 'public' ? databaseOwnerId : ownerId;
}

defineCatalogTable('pg_namespace', classIds.schema, {
  columns: 'oid:oid nspname nspowner:oid nspacl:_aclitem',
  records: (objects) =>
    [...schemaNames(objects)].map(([oid, nspname]) => ({
      oid,
      nspname,
      nspowner: schemaOwnerId(nspname),
      nspacl: nspname === 'public' ? publicPrivileges : null,
    })),
});

defineCatalogTable('pg_database', classIds.database, {
  columns: `oid:oid datname datdba:oid encoding:int4 datlocprovider:char datistemplate:bool
    datallowconn:bool datconnlimit:int4 datfrozenxid:xid datminmxid:xid dattablespace:oid
    datcollate:text datctype:text daticulocale:text datcollversion:text datacl:_aclitem`,
  changing: true,
  records: (_, { session }) =>
    session.server.catalogs.databases().map(({ id, name }) => ({
      oid: id,
      datname: name,
      datdba: ownerId,
      encoding: utf8EncodingId,
      datlocprovider: 'c',
      datallowconn: true,
      datconnlimit: -1,
      dattablespace: defaultTablespaceId,
      datcollate: locale,
      datctype: locale,
    })),
});

defineCatalogTable('pg_shdescription', 2396, {
  columns: 'objoid:oid classoid:oid description:text',
  changing: true,
  records: (_, { session }) =>
    session.server.catalogs
      .databases()
      .filter(({ comment }) => comment !== undefined)
      .map(({ id, comment }) => ({
        objoid: id,
        classoid: classIds.database,
        description: comment,
      })),
});

defineCatalogView('pg_roles', {
  columns: `rolname rolsuper:bool rolinherit:bool rolcreaterole:bool rolcreatedb:bool
    rolcanlogin:bool rolreplication:bool rolconnlimit:int4 rolpassword:text
    rolvaliduntil:timestamptz rolbypassrls:bool rolconfig:_text oid:oid`,
  records: () =>
    [...roleNames].map(([oid, rolname]) => {
      const may = oid === ownerId;
      return {
        oid,
        rolname,
        rolsuper: may,
        rolinherit: true,
        rolcreaterole: may,
        rolcreatedb: may,
        rolcanlogin: may,
        rolreplication: may,
        rolbypassrls: may,
        rolconnlimit: -1,
        rolpassword: '********',
      };
    }),
});

defineCatalogView('pg_user', {
  columns: `usename usesysid:oid usecreatedb:bool usesuper:bool userepl:bool usebypassrls:bool
    passwd:text valuntil:timestamptz useconfig:_text`,
  records: () => [
    {
      usename: ownerName,
      usesysid: ownerId,
      usecreatedb: true,
      usesuper: true,
      userepl: true,
      usebypassrls: true,
      passwd: '********',
    },
  ],
});

defineCatalogTable('pg_am', 2601, {
  columns: 'oid:oid amname amhandler:regproc amtype:char',
  records: () => [
    { oid: heapMethodId, amname: 'heap', amtype: 't' },
    { oid: btreeMethodId, amname: 'btree', amtype: 'i' },
  ],
});

defineCatalogTable('pg_tablespace', 1213, {
  columns: 'oid:oid spcname spcowner:oid spcacl:_aclitem spcoptions:_text',
  records: () => [{ oid: defaultTablespaceId, spcname: 'pg_default', spcowner: ownerId }],
});

defineCatalogTable('pg_collation', 3456, {
  columns: `oid:oid collname collnamespace:oid collowner:oid collprovider:char
    collisdeterministic:bool collencoding:int4 collcollate:text collctype:text
    colliculocale:text collversion:text`,
  records: () =>
    [
      { oid: defaultCollationId, collname: 'default', collprovider: 'd' },
      { oid: byteCollationId, collname: 'C', collprovider: 'c', collcollate: 'C', collctype: 'C' },
    ].map((own) => ({
      ...own,
      collnamespace: catalogSchemaId,
      collowner: ownerId,
      collisdeterministic: true,
      collencoding: -1,
    })),
});
