/**
 * Whole-table work for DDL. The caller's table lock keeps writers out, so the newest data stands
 * still, and memory use does not depend on the size of the table.
 */
import type { Key } from '../../engine/bytes.ts';
import type { Task } from '../../txn/task.ts';
import type {
  ForeignKeyDescriptor,
  IndexDescriptor,
  TableDescriptor,
} from '../catalog/descriptors.ts';
import type { Execution } from '../executor/execution.ts';
import type { Row } from '../types/type.ts';
import { DeferrableKey } from './deferrable-keys.ts';
import { needsParent, Reference } from './foreign-keys/reference.ts';
import { IndexKeys } from './index-keys.ts';
import { keyspacePrefix, keyspaceSpan } from './keys.ts';
import { LoadBatch } from './load-batch.ts';
import { encodeRow, wholeRowDecoder } from './row-codec.ts';
import { RowRules } from './row-rules.ts';
import { scanPages } from './scan.ts';
import { cannotBuildUnique, existingRowErrors, missingParent } from './violations.ts';

/** Rows are full width. Given `wanted`, the other columns are left NULL. */
export function* scanRows(
  execution: Execution,
  table: TableDescriptor,
  visit: (keys: Key[], rows: Row[]) => Task<void>,
  wanted?: ReadonlySet<number>,
): Task<void> {
  const decode = wholeRowDecoder(table, wanted);
  const span = keyspaceSpan(table.keyspace);
  yield* scanPages(execution, execution.transaction.latest, span, (keys, values) =>
    visit(keys, values.map(decode)),
  );
}

/** Holds the existing rows to the table's NOT NULL and CHECK constraints. */
export function* verifyRows(execution: Execution, table: TableDescriptor): Task<void> {
  const rules = new RowRules(table, existingRowErrors);

  function* checkRows(_: Key[], rows: Row[]): Task<void> {
    for (const row of rows) {
      rules.checkNotNull(execution, row);
      if (rules.hasConditions) yield* rules.checkConditions(execution, row);
    }
  }

  yield* scanRows(execution, table, checkRows, new Set(rules.columns));
}

/** Fills a secondary index's keyspace, which the caller has just created. */
export function* buildIndex(
  execution: Execution,
  table: TableDescriptor,
  index: IndexDescriptor,
): Task<void> {
  const { transaction } = execution;
  const indexKeys = new IndexKeys(table, index);
  const tablePrefix = keyspacePrefix(table.keyspace);
  const batch = new LoadBatch(indexKeys.span, index.unique);

  function* flush(): Task<void> {
    const duplicate = yield* batch.flush(transaction);
    if (duplicate === undefined) return;
    const bytes = yield* transaction.latest.get(tablePrefix + duplicate.value);
    const row = wholeRowDecoder(table)(bytes ?? '');
    throw cannotBuildUnique(execution, table, index, indexKeys.values(execution, row));
  }

  function* addRows(keys: Key[], rows: Row[]): Task<void> {
    for (let i = 0; i < keys.length; i++) {
      const suffix = keys[i].slice(tablePrefix.length);
      const entry = indexKeys.entry(execution, rows[i], suffix);
      if (entry) batch.add(entry.key, suffix);
    }
    if (batch.full) yield* flush();
  }

  yield* scanRows(execution, table, addRows, new Set(indexKeys.columns));
  yield* flush();
  if (index.deferral) yield* new DeferrableKey(table, indexKeys).verify(execution);
}

/**
 * Copies the rows into `newTable`'s keyspaces, which the caller has just created, and builds its
 * indexes. The rows must meet all of `newTable`'s constraints except its foreign keys.
 */
export function* rewriteTable(
  execution: Execution,
  oldTable: TableDescriptor,
  newTable: TableDescriptor,
  transform?: (row: Row) => Task<Row>,
): Task<void> {
  const { transaction } = execution;
  const { server } = execution.session;
  const primary = newTable.primaryKey && new IndexKeys(newTable, newTable.primaryKey);
  const prefix = keyspacePrefix(newTable.keyspace);
  const batch = new LoadBatch(keyspaceSpan(newTable.keyspace), primary !== undefined);
  const rules = new RowRules(newTable, existingRowErrors);
  const decode = transform
    ? wholeRowDecoder(oldTable)
    : wholeRowDecoder(newTable, new Set([...rules.columns, ...(primary?.columns ?? [])]));

  function* flush(): Task<void> {
    const duplicate = yield* batch.flush(transaction);
    if (duplicate === undefined || !primary) return;
    const values = primary.values(execution, wholeRowDecoder(newTable)(duplicate.value));
    throw cannotBuildUnique(execution, newTable, primary.index, values);
  }

  const oldSpan = keyspaceSpan(oldTable.keyspace);
  yield* scanPages(execution, transaction.latest, oldSpan, function* (_, values) {
    for (const bytes of values) {
      const row = transform ? yield* transform(decode(bytes)) : decode(bytes);
      if (transform) rules.complete(execution, row);
      rules.checkNotNull(execution, row);
      if (rules.hasConditions) yield* rules.checkConditions(execution, row);
      const suffix = primary ? primary.rowSuffix(execution, row) : server.newRowKey();
      batch.add(prefix + suffix, transform ? encodeRow(newTable, row) : bytes);
    }
    if (batch.full) yield* flush();
  });
  yield* flush();
  for (const index of newTable.indexes) yield* buildIndex(execution, newTable, index);
}

/** The caller's locks keep writers out of both tables, so no row is locked. */
export function* validateForeignKey(
  execution: Execution,
  foreignKey: ForeignKeyDescriptor,
): Task<void> {
  const reference = new Reference(execution.session.catalog, foreignKey);

  function* checkRows(_: Key[], rows: Row[]): Task<void> {
    const found = new Set<Key>();
    for (const row of rows) {
      const values = foreignKey.columns.map((position) => row[position]);
      if (!needsParent(foreignKey, values)) continue;
      const wanted = reference.target(reference.toParentTypes(execution, values));
      if (found.has(wanted)) continue;
      if ((yield* execution.transaction.latest.get(wanted)) === undefined) {
        throw missingParent(execution, foreignKey, values);
      }
      found.add(wanted);
    }
  }

  yield* scanRows(execution, reference.child, checkRows, new Set(foreignKey.columns));
}
