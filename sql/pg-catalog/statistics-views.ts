/** The views of statistics. What Latchkey does not count is NULL. */
import { Privilege } from '../access/privileges.ts';
import type { DatabaseDescriptor } from '../catalog/descriptors.ts';
import { rootId } from '../catalog/entries.ts';
import { defineCatalogView, type Fields } from './define.ts';
import type { Objects } from './objects.ts';
import { schemaNames } from './relations.ts';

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

defineCatalogView('pg_stats', {
  columns: `schemaname tablename attname inherited:bool null_frac:float4 avg_width:int4
    n_distinct:float4 most_common_vals:_text most_common_freqs:_float4 histogram_bounds:_text
    correlation:float4 most_common_elems:_text most_common_elem_freqs:_float4
    elem_count_histogram:_float4`,
  changing: true,
  records: ({ tables }, { session: { catalog, rights } }) =>
    tables.flatMap((table) => {
      const { rows = 0, distinct = [] } = catalog.statistics(table.id) ?? {};
      return (rows > 0 ? distinct : []).flatMap((count, position) => {
        const column = table.columns.at(position);
        const isShown =
          column?.dropped === false && rights.mayOnColumn(Privilege.select, table, position);
        if (!isShown) return [];
        return {
          schemaname: catalog.schema(table.schemaId).name,
          tablename: table.name,
          attname: column.name,
          inherited: false,
          // A count that grows with the table is given as minus its share of the rows.
          n_distinct: Math.fround(count * 10 > rows ? -count / rows : count),
        };
      });
    }),
});

defineCatalogView('pg_stat_database', {
  columns: `datid:oid datname numbackends:int4 xact_commit:int8 xact_rollback:int8 blks_read:int8
    blks_hit:int8 tup_returned:int8 tup_fetched:int8 tup_inserted:int8 tup_updated:int8
    tup_deleted:int8 conflicts:int8 temp_files:int8 temp_bytes:int8 deadlocks:int8
    checksum_failures:int8 checksum_last_failure:timestamptz blk_read_time:float8
    blk_write_time:float8 session_time:float8 active_time:float8 idle_in_transaction_time:float8
    sessions:int8 sessions_abandoned:int8 sessions_fatal:int8 sessions_killed:int8
    stats_reset:timestamptz`,
  changing: true,
  records(_, { session: { catalog, server } }) {
    const backends = new Map<number, number>();
    for (const {
      catalog: { database },
    } of server.sessions.values()) {
      backends.set(database.id, (backends.get(database.id) ?? 0) + 1);
    }
    return catalog.children<DatabaseDescriptor>(rootId).map((database) => {
      const { committed, rolledBack } = server.catalogs.editor(database).transactions;
      return {
        datid: database.id,
        datname: database.name,
        numbackends: backends.get(database.id) ?? 0,
        xact_commit: committed,
        xact_rollback: rolledBack,
      };
    });
  },
});
