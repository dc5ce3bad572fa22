/** Sizes count the bytes of keys and values. Those of large relations are estimates. */
import type { Span } from '../../engine/bytes.ts';
import type { Page } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import { predefinedRoles } from '../access/builtin-roles.ts';
import { requirePrivilege } from '../access/checks.ts';
import { Privilege } from '../access/privileges.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import { keyspacesOf, type TableDescriptor } from '../catalog/descriptors.ts';
import { regclassType } from '../catalog/regclass.ts';
import { SqlError } from '../errors.ts';
import type { Execution } from '../executor/execution.ts';
import { defineBlocking } from '../functions/define.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import { breathe } from '../storage/scan.ts';
import { int8Type, nameType, oidType } from '../types/builtin.ts';
import { objectsOf } from './objects.ts';

const sampleEntries = 1000;

/** Measures the first entries of each keyspace, and takes the table's other rows to be alike. */
function* bytesIn(
  execution: Execution,
  catalog: CatalogEditor,
  table: TableDescriptor,
  keyspaces: readonly number[],
): Task<number> {
  const rows = catalog.statistics(table.id)?.rows ?? 0;
  let total = 0;
  for (const keyspace of keyspaces) {
    let [count, bytes] = [0, 0];
    let rest: Span | undefined = keyspaceSpan(keyspace);
    while (rest && count < sampleEntries) {
      const page: Page = yield* execution.transaction.latest.scan(rest, sampleEntries, false);
      for (const [at, key] of page.keys.entries()) bytes += key.length + page.values[at].length;
      count += page.keys.length;
      rest = page.rest;
      yield* breathe(execution);
    }
    total += rest ? Math.round(bytes * Math.max(rows / count, 1)) : bytes;
  }
  return total;
}

/** The primary key is the order of the rows, and so takes no room of its own. */
function defineSize(name: string, counts: { own: boolean; indexes: boolean }): void {
  defineBlocking(name, [regclassType], int8Type, function* (execution, id) {
    const { catalog } = execution.session;
    const entry = catalog.findById(id);
    if (entry?.kind !== 'table' && entry?.kind !== 'index') return entry ? 0 : null;
    const table = catalog.table(entry.kind === 'table' ? id : entry.tableId);
    const own = counts.own && id !== table.primaryKey?.id ? [entry.keyspace] : [];
    const indexes = counts.indexes && entry.kind === 'table' ? table.indexes : [];
    return yield* bytesIn(execution, catalog, table, [
      ...own,
      ...indexes.map((each) => each.keyspace),
    ]);
  });
}

defineSize('pg_relation_size', { own: true, indexes: false });
defineSize('pg_table_size', { own: true, indexes: false });
defineSize('pg_indexes_size', { own: false, indexes: true });
defineSize('pg_total_relation_size', { own: true, indexes: true });

function* databaseSize(execution: Execution, which: string | number): Task<number> {
  const { catalogs } = execution.session.server;
  const database = catalogs.databases().find(({ id, name }) => id === which || name === which);
  if (!database) throw new SqlError('3D000', `database "${which}" does not exist`);
  if (!execution.session.rights.actsAs(predefinedRoles.pg_read_all_stats)) {
    requirePrivilege(execution.session, Privilege.connect, database);
  }
  const catalog = catalogs.editor(database);
  let total = 0;
  for (const table of objectsOf(catalog).tables) {
    // It may have been dropped during the scans so far.
    if (catalog.findTable(table.id))
      total += yield* bytesIn(execution, catalog, table, keyspacesOf(table));
  }
  return total;
}

defineBlocking('pg_database_size', [nameType], int8Type, databaseSize);
defineBlocking('pg_database_size', [oidType], int8Type, databaseSize);
