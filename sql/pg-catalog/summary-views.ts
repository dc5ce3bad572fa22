/** The views of `pg_catalog` that are meant for people. */
import { Privilege } from '../access/privileges.ts';
import { allIndexes } from '../catalog/descriptors.ts';
import { asView } from '../catalog/entries.ts';
import { narrow } from '../types/integer.ts';
import { hasTriggers } from './class-catalogs.ts';
import { defineCatalogView } from './define.ts';
import { indexDefinition } from './definitions.ts';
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

defineCatalogView('pg_matviews', {
  columns: `schemaname matviewname matviewowner tablespace hasindexes:bool ispopulated:bool
    definition:text`,
  records: ({ tables }, execution) =>
    tables.flatMap((table) => {
      const view = asView(table);
      return view
        ? {
            schemaname: execution.session.catalog.schema(view.schemaId).name,
            matviewname: view.name,
            matviewowner: execution.session.catalog.role(view.ownerId)?.name,
            hasindexes: table.indexes.length > 0,
            ispopulated: table.materialized?.populated,
            definition: viewText(execution, view),
          }
        : [];
    }),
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
