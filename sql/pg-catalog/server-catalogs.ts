/** The catalogs of databases, schemas and other things that hold objects. */
import type { DatabaseDescriptor } from '../catalog/descriptors.ts';
import { rootId } from '../catalog/entries.ts';
import { indexMethodIds } from '../catalog/index-methods.ts';
import { aclValue } from './acl-text.ts';
import {
  builtinOwnerId,
  catalogSchemaId,
  classIds,
  collationIds,
  defaultTablespaceId,
  heapMethodId,
  systemSchemas,
  utf8EncodingId,
} from './builtin-objects.ts';
import { defineCatalogTable } from './define.ts';

const locale = 'C.UTF-8';

defineCatalogTable('pg_namespace', classIds.schema, {
  columns: 'oid:oid nspname nspowner:oid nspacl:_aclitem',
  keys: { oid: 1, nspname: 1 },
  typicalRows: 5,
  records: ({ schemas }, { session }) =>
    [...systemSchemas, ...schemas].map(({ id, name, ownerId, acl }) => ({
      oid: id,
      nspname: name,
      nspowner: ownerId,
      nspacl: aclValue(session.catalog, acl),
    })),
});

defineCatalogTable('pg_database', classIds.database, {
  columns: `oid:oid datname datdba:oid encoding:int4 datlocprovider:char datistemplate:bool
    datallowconn:bool datconnlimit:int4 datfrozenxid:xid datminmxid:xid dattablespace:oid
    datcollate:text datctype:text daticulocale:text datcollversion:text datacl:_aclitem`,
  typicalRows: 5,
  changing: true,
  records: (_, { session }) =>
    session.catalog.children<DatabaseDescriptor>(rootId).map((database) => ({
      oid: database.id,
      datname: database.name,
      datdba: database.ownerId,
      datacl: aclValue(session.catalog, database.acl),
      datistemplate: database.isTemplate,
      encoding: utf8EncodingId,
      datlocprovider: 'c',
      datallowconn: true,
      datconnlimit: database.connectionLimit ?? -1,
      dattablespace: defaultTablespaceId,
      datcollate: locale,
      datctype: locale,
    })),
});

defineCatalogTable('pg_shdescription', 2396, {
  columns: 'objoid:oid classoid:oid description:text',
  typicalRows: 5,
  changing: true,
  records: (_, { session }) =>
    [...session.catalog.children(rootId), ...session.catalog.roles()]
      .filter(({ comment }) => comment !== undefined)
      .map(({ kind, id, comment }) => ({
        objoid: id,
        classoid: kind === 'role' ? classIds.role : classIds.database,
        description: comment,
      })),
});

defineCatalogTable('pg_am', 2601, {
  columns: 'oid:oid amname amhandler:regproc amtype:char',
  keys: { oid: 1 },
  typicalRows: 5,
  records: () => [
    { oid: heapMethodId, amname: 'heap', amtype: 't' },
    ...Object.entries(indexMethodIds).map(([amname, oid]) => ({ oid, amname, amtype: 'i' })),
  ],
});

defineCatalogTable('pg_tablespace', 1213, {
  columns: 'oid:oid spcname spcowner:oid spcacl:_aclitem spcoptions:_text',
  typicalRows: 1,
  records: () => [{ oid: defaultTablespaceId, spcname: 'pg_default', spcowner: builtinOwnerId }],
});

defineCatalogTable('pg_collation', 3456, {
  columns: `oid:oid collname collnamespace:oid collowner:oid collprovider:char
    collisdeterministic:bool collencoding:int4 collcollate:text collctype:text
    colliculocale:text collversion:text`,
  keys: { oid: 1 },
  typicalRows: 5,
  records: () =>
    [...collationIds].map(([collname, oid]) => ({
      oid,
      collname,
      ...(collname === 'default'
        ? { collprovider: 'd' }
        : { collprovider: 'c', collcollate: 'C', collctype: 'C' }),
      collnamespace: catalogSchemaId,
      collowner: builtinOwnerId,
      collisdeterministic: true,
      collencoding: -1,
    })),
});
