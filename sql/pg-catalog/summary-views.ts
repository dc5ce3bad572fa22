/** The views of `pg_catalog` that are meant for people. */
import { Privilege } from '../access/privileges.ts';
import { allIndexes } from '../catalog/descriptors.ts';
import { narrow } from '../types/integer.ts';
import { hasTriggers } from './class-catalogs.ts';
import { defineCatalogView, type Fields } from './define.ts';
import { indexDefinition } from './definitions.ts';
import type { Objects } from './objects.ts';
import { schemaNames, tablesAndViews } from './relations.ts';
import { viewText } from './view-text/view-text.ts';

defineCatalogView('pg_tables', {
  columns: `schemaname tablename tableowner tablespace hasindexes:bool hasrules:bool
    hastriggers:bool rowsecurity:bool`,
  keys: { tablename: 1 },
  records(objects, execution) {
    const schemas = schemaNames(objects);
    return tablesAndViews(objects)
      .filter(({ kind }) => kind === 'table')
      .map(({ id, schemaId, name, ownerId }) => {
        const table = execution.session.catalog.findTable(id);
        return {
          schemaname: schemas.get(schemaId),
          tablename: name,
          tableowner: execution.session.catalog.role(ownerId)?.name,
          hasindexes: table !== undefined && allIndexes(table).length > 0,
          hasrules: false,
          hastriggers: table !== undefined && hasTriggers(execution, table),
          rowsecurity: false,
        };
      });
  },
});

defineCatalogView('pg_views', {
  columns: 'schemaname viewname viewowner definition:text',
  records: ({ views }, execution) =>
    views.map((view) => ({
      schemaname: execution.session.catalog.schema(view.schemaId).name,
      viewname: view.name,
      viewowner: execution.session.catalog.role(view.ownerId)?.name,
      definition: viewText(execution, view),
    })),
});

defineCatalogView('pg_indexes', {
  columns: 'schemaname tablename indexname tablespace indexdef:text',
  keys: { tablename: 2, indexname: 1 },
  records: ({ indexes }, execution) =>
    indexes.map(({ table, index }) => ({
      schemaname: execution.session.catalog.schema(table.schemaId).name,
      tablename: table.name,
      indexname: index.name,
      indexdef: indexDefinition(execution, { table, index }, false),
    })),
});

defineCatalogView('pg_sequences', {
  columns: `schemaname sequencename sequenceowner data_type:regtype start_value:int8
    min_value:int8 max_value:int8 increment_by:int8 cycle:bool cache_size:int8
    last_value:int8`,
  keys: { sequencename: 1 },
  records: ({ sequences }, { session }) =>
    sequences.map((sequence) => ({
      schemaname: session.catalog.schema(sequence.schemaId).name,
      sequencename: sequence.name,
      sequenceowner: session.catalog.role(sequence.ownerId)?.name,
      data_type: sequence.type.oid,
      start_value: narrow(sequence.start),
      min_value: narrow(sequence.minimum),
      max_value: narrow(sequence.maximum),
      increment_by: narrow(sequence.increment),
      cycle: sequence.cycle,
      cache_size: narrow(sequence.cache),
    })),
  *complete(row, { session }) {
    const [schema, name] = row as string[];
    const { catalog } = session;
    const home = catalog.findChild(catalog.database.id, schema);
    const sequence = home && catalog.findChild(home.id, name);
    if (sequence?.kind !== 'sequence') return row;
    if (!session.rights.may(Privilege.select | Privilege.usage, sequence)) return row;
    const { value, called } = yield* session.server.sequences.position(sequence);
    return row.with(row.length - 1, called ? narrow(value) : null);
  },
});

// Tools list relations through the statistics views. Nothing is counted, so the counts are NULL.

function tableNames(objects: Objects): Fields[] {
  const schemas = schemaNames(objects);
  return objects.tables.map(({ id, schemaId, name }) => ({
    relid: id,
    schemaname: schemas.get(schemaId),
    relname: name,
  }));
}

defineCatalogView('pg_statio_all_tables', {
  columns: `relid:oid schemaname relname heap_blks_read:int8 heap_blks_hit:int8 idx_blks_read:int8
    idx_blks_hit:int8 toast_blks_read:int8 toast_blks_hit:int8 tidx_blks_read:int8
    tidx_blks_hit:int8`,
  keys: { relid: 1, relname: 1 },
  records: tableNames,
});

defineCatalogView('pg_stat_user_tables', {
  columns: `relid:oid schemaname relname seq_scan:int8 seq_tup_read:int8 idx_scan:int8
    idx_tup_fetch:int8 n_tup_ins:int8 n_tup_upd:int8 n_tup_del:int8 n_tup_hot_upd:int8
    n_live_tup:int8 n_dead_tup:int8 n_mod_since_analyze:int8 n_ins_since_vacuum:int8
    last_vacuum:timestamptz last_autovacuum:timestamptz last_analyze:timestamptz
    last_autoanalyze:timestamptz vacuum_count:int8 autovacuum_count:int8
    analyze_count:int8 autoanalyze_count:int8`,
  changing: true,
  records: (objects, { session }) =>
    tableNames(objects).map((names) => ({
      ...names,
      n_live_tup: session.catalog.statistics(names.relid as number)?.rows,
    })),
});

defineCatalogView('pg_stat_user_indexes', {
  columns: `relid:oid indexrelid:oid schemaname relname indexrelname idx_scan:int8
    idx_tup_read:int8 idx_tup_fetch:int8`,
  keys: { indexrelid: 1, relname: 2 },
  records: ({ indexes }, { session }) =>
    indexes.map(({ table, index }) => ({
      relid: table.id,
      indexrelid: index.id,
      schemaname: session.catalog.schema(table.schemaId).name,
      relname: table.name,
      indexrelname: index.name,
    })),
});
