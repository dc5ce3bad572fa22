/** The catalogs of relations and their columns. */
import type { Owned } from '../access/acl.ts';
import type { Expression } from '../binder/expression.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import { allIndexes, type TableDescriptor, type ViewDescriptor } from '../catalog/descriptors.ts';
import { indexMethodIds } from '../catalog/index-methods.ts';
import { ownTypeIdOfOid } from '../catalog/own-types.ts';
import type { Execution } from '../executor/execution.ts';
import { calledName } from '../functions/routine.ts';
import { keyColumns } from '../storage/index-keys.ts';
import { SqlArray } from '../types/array-value.ts';
import { boolType, int8Type } from '../types/builtin.ts';
import { narrow } from '../types/integer.ts';
import { noModifier } from '../types/type.ts';
import { aclValue } from './acl-text.ts';
import { heapMethodId } from './builtin-objects.ts';
import { defineCatalogTable, type Fields } from './define.ts';
import { defaultOf, type Index, type Objects } from './objects.ts';
import {
  isTemporary,
  type ListedColumn,
  listedSystemRelations,
  tablesAndViews,
} from './relations.ts';
import { collationOf, layoutOf, operatorClassOf, namedClassId } from './type-traits.ts';
import { vector } from './types.ts';

const sequenceColumns: readonly ListedColumn[] = [
  { name: 'last_value', type: int8Type, notNull: true },
  { name: 'log_cnt', type: int8Type, notNull: true },
  { name: 'is_called', type: boolType, notNull: true },
];

function indexColumns({ table, index }: Index): ListedColumn[] {
  const column = (position: number): ListedColumn => {
    const { name, type, modifier } = table.columns[position];
    return { name, type, modifier };
  };
  const computed = (key: Expression): ListedColumn => ({
    name: key.kind === 'call' && key.syntax === 'function' ? calledName(key.callee) : 'expr',
    type: key.type,
  });
  const keys = index.keys.map(({ expression: key }) =>
    key.kind === 'column' ? column(key.id) : computed(key),
  );
  const all = [...keys, ...(index.included ?? []).map(column)];
  return all.map((each, at) => {
    const namesakes = all.slice(0, at).filter(({ name }) => name === each.name).length;
    return namesakes === 0 ? each : { ...each, name: `${each.name}${namesakes}` };
  });
}

/** PostgreSQL enforces foreign keys with triggers, and tools look for the keys only if it has any. */
export function hasTriggers({ session }: Execution, table: TableDescriptor): boolean {
  return table.foreignKeys.length > 0 || session.catalog.referencesTo(table.id).length > 0;
}

function viewOptions({
  securityBarrier,
  securityInvoker,
  checkOption,
}: ViewDescriptor): SqlArray | null {
  const options = Object.entries({
    security_barrier: securityBarrier,
    security_invoker: securityInvoker,
    check_option: checkOption,
  })
    .filter(([, value]) => value !== undefined)
    .map((option) => option.join('='));
  return options.length > 0 ? SqlArray.of(options) : null;
}

function classRecords(objects: Objects, execution: Execution): Fields[] {
  const record = (
    { id, name, schemaId, ownerId, acl }: { id: number; name: string; schemaId: number } & Owned,
    relkind: string,
    relnatts: number,
    more?: Fields,
  ): Fields => ({
    oid: id,
    relname: name,
    relnamespace: schemaId,
    relowner: ownerId,
    relacl: aclValue(execution.session.catalog, acl),
    reltuples: -1,
    relpersistence: isTemporary(objects, schemaId) ? 't' : 'p',
    relkind,
    relnatts,
    relhasrules: relkind === 'v' || relkind === 'm',
    relispopulated: true,
    relreplident: 'n',
    ...more,
  });
  return [
    ...objects.tables.map((table) =>
      record(table, table.materialized ? 'm' : 'r', table.columns.length, {
        relam: heapMethodId,
        relispopulated: table.materialized?.populated ?? true,
        relfilenode: table.keyspace,
        reltuples: Math.fround(execution.session.catalog.statistics(table.id)?.rows ?? -1),
        relhasindex: allIndexes(table).length > 0,
        relchecks: table.checks.length,
        relhastriggers: hasTriggers(execution, table),
        relreplident: table.replicaIdentity ?? 'd',
        reloptions: table.parameters && SqlArray.of(table.parameters),
      }),
    ),
    ...objects.indexes.map(({ table, index }) =>
      record(
        { ...index, schemaId: table.schemaId, ownerId: table.ownerId },
        'i',
        indexColumns({ table, index }).length,
        {
          relam: indexMethodIds[index.method ?? 'btree'],
          reloptions: index.parameters && SqlArray.of(index.parameters),
          relfilenode: index.keyspace,
        },
      ),
    ),
    ...objects.sequences.map((sequence) => record(sequence, 'S', sequenceColumns.length)),
    ...objects.composites.map((type) =>
      record({ ...type, acl: undefined }, 'c', type.fields.length, { reltype: type.id }),
    ),
    ...objects.views.map((view) =>
      record(view, 'v', view.columns.length, { reloptions: viewOptions(view) }),
    ),
    ...listedSystemRelations().map((relation) =>
      record(relation, relation.kind === 'table' ? 'r' : 'v', relation.columns.length),
    ),
  ];
}

defineCatalogTable('pg_class', 1259, {
  columns: `oid:oid relname relnamespace:oid reltype:oid reloftype:oid relowner:oid relam:oid
    relfilenode:oid reltablespace:oid relpages:int4 reltuples:float4 relallvisible:int4
    reltoastrelid:oid relhasindex:bool relisshared:bool relpersistence:char relkind:char
    relnatts:int2 relchecks:int2 relhasrules:bool relhastriggers:bool relhassubclass:bool
    relrowsecurity:bool relforcerowsecurity:bool relispopulated:bool relreplident:char
    relispartition:bool relrewrite:oid relfrozenxid:xid relminmxid:xid relacl:_aclitem
    reloptions:_text relpartbound:pg_node_tree`,
  keys: { oid: 1, relname: 1 },
  records: classRecords,
});

function attribute(
  catalog: CatalogEditor,
  attrelid: number,
  column: ListedColumn,
  position: number,
): Fields {
  const { type, dropped = false } = column;
  const { byValue, align, storage } = layoutOf(type);
  return {
    attrelid,
    attname: dropped ? `........pg.dropped.${position + 1}........` : column.name,
    atttypid: dropped ? 0 : (column.domainId ?? type.oid),
    attstattarget: dropped ? 0 : -1,
    attlen: type.length,
    attnum: position + 1,
    attndims: type.element ? 1 : 0,
    attcacheoff: -1,
    atttypmod: column.domainId ? noModifier : (column.modifier ?? noModifier),
    attbyval: byValue,
    attalign: align,
    attstorage: storage,
    attnotnull: !dropped && column.notNull,
    atthasdef: defaultOf(column) !== undefined,
    attidentity: column.identity && (column.identity === 'always' ? 'a' : 'd'),
    attgenerated: column.generated && 's',
    attisdropped: dropped,
    attislocal: true,
    attcollation: collationOf(
      type,
      column.collation ?? catalog.findDomain(ownTypeIdOfOid(column.domainId ?? 0))?.collation,
    ),
    attacl: aclValue(catalog, column.acl),
  };
}

defineCatalogTable('pg_attribute', 1249, {
  columns: `attrelid:oid attname atttypid:oid attstattarget:int4 attlen:int2 attnum:int2
    attndims:int4 attcacheoff:int4 atttypmod:int4 attbyval:bool attalign:char
    attstorage:char attcompression:char attnotnull:bool atthasdef:bool atthasmissing:bool
    attidentity:char attgenerated:char attisdropped:bool attislocal:bool attinhcount:int4
    attcollation:oid attacl:_aclitem attoptions:_text attfdwoptions:_text
    attmissingval:_text`,
  keys: { attrelid: 5 },
  typicalRows: 5000,
  records: (objects, { session }) =>
    [
      ...tablesAndViews(objects),
      ...objects.tables.filter(({ materialized }) => materialized),
      ...objects.indexes.map((each) => ({ id: each.index.id, columns: indexColumns(each) })),
      ...objects.composites.map(({ id, fields }) => ({ id, columns: fields })),
      ...objects.sequences.map(({ id }) => ({ id, columns: sequenceColumns })),
    ].flatMap(({ id, columns }) =>
      columns.map((column, at) => attribute(session.catalog, id, column, at)),
    ),
});

defineCatalogTable('pg_attrdef', 2604, {
  columns: 'oid:oid adrelid:oid adnum:int2 adbin:pg_node_tree',
  keys: { oid: 1, adrelid: 2 },
  records: (objects) =>
    objects.defaults.map(({ id, table, position }) => ({
      oid: id,
      adrelid: table.id,
      adnum: position + 1,
      adbin: objects.tree('default', id),
    })),
});

defineCatalogTable('pg_index', 2610, {
  columns: `indexrelid:oid indrelid:oid indnatts:int2 indnkeyatts:int2 indisunique:bool
    indnullsnotdistinct:bool indisprimary:bool indisexclusion:bool indimmediate:bool
    indisclustered:bool indisvalid:bool indcheckxmin:bool indisready:bool indislive:bool
    indisreplident:bool indkey:int2vector indcollation:oidvector indclass:oidvector
    indoption:int2vector indexprs:pg_node_tree indpred:pg_node_tree`,
  keys: { indexrelid: 1, indrelid: 2 },
  records: (objects) =>
    objects.indexes.map(({ table, index }) => {
      const positions = [...keyColumns(index), ...(index.included ?? [])];
      return {
        indexrelid: index.id,
        indrelid: table.id,
        indnatts: positions.length,
        indnkeyatts: index.keys.length,
        indisunique: index.unique || index.deferral !== undefined,
        indnullsnotdistinct: index.nullsEqual,
        indisprimary: index.constraint === 'primary key',
        indisexclusion: index.constraint === 'exclusion',
        indimmediate: !index.deferral,
        indisvalid: !index.building,
        indisready: true,
        indislive: true,
        indkey: vector(positions.map((position) => position + 1)),
        indcollation: vector(
          index.keys.map(({ expression, collation }) =>
            collationOf(
              expression.type,
              collation ??
                (expression.kind === 'column' ? table.columns[expression.id].collation : undefined),
            ),
          ),
        ),
        indclass: vector(
          index.keys.map(({ expression, operatorClass }) =>
            operatorClass
              ? namedClassId(operatorClass, index.method)
              : operatorClassOf(expression.type, index.method).id,
          ),
        ),
        indoption: vector(
          index.keys.map((key) => Number(key.descending) + 2 * Number(key.nullsFirst)),
        ),
        indexprs: objects.tree('keys', index.id),
        indpred: objects.tree('predicate', index.id),
      };
    }),
});

defineCatalogTable('pg_sequence', 2224, {
  columns: `seqrelid:oid seqtypid:oid seqstart:int8 seqincrement:int8 seqmax:int8 seqmin:int8
    seqcache:int8 seqcycle:bool`,
  keys: { seqrelid: 1 },
  records: ({ sequences }) =>
    sequences.map((sequence) => ({
      seqrelid: sequence.id,
      seqtypid: sequence.type.oid,
      seqstart: narrow(sequence.start),
      seqincrement: narrow(sequence.increment),
      seqmax: narrow(sequence.maximum),
      seqmin: narrow(sequence.minimum),
      seqcache: narrow(sequence.cache),
      seqcycle: sequence.cycle,
    })),
});

/** PostgreSQL keeps a view's query as a rule, and its dependencies as that rule's. */
export function ruleIdOf(objects: Objects, viewId: number): number {
  return objects.derivedId(viewId, 'rule');
}

defineCatalogTable('pg_rewrite', 2618, {
  columns: `oid:oid rulename ev_class:oid ev_type:char ev_enabled:char is_instead:bool
    ev_qual:pg_node_tree ev_action:pg_node_tree`,
  keys: { ev_class: 1 },
  records: (objects) =>
    objects.queries.map(({ id }) => ({
      oid: ruleIdOf(objects, id),
      rulename: '_RETURN',
      ev_class: id,
      ev_type: '1',
      ev_enabled: 'O',
      is_instead: true,
    })),
});
