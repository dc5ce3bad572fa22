/**
 * Whole-table work for DDL. The caller's table lock keeps writers out, so the newest data stands
 * still, and memory use does not depend on the size of the table.
 */
import type { Bytes, Key } from '../../engine/bytes.ts';
import type { Task } from '../../txn/task.ts';
import {
  type ForeignKeyDescriptor,
  type IndexDescriptor,
  isInverted,
  type TableDescriptor,
} from '../catalog/descriptors.ts';
import type { Execution } from '../executor/execution.ts';
import type { Row } from '../types/type.ts';
import { DeferrableKey } from './deferrable-keys.ts';
import { needsParent, Reference } from './foreign-keys/reference.ts';
import { IndexKeys } from './index-keys.ts';
import type { InvertedEntries } from './inverted/entries.ts';
import { Exclusion, invertedEntries } from './inverted/exclusion.ts';
import { keyspacePrefix, keyspaceSpan } from './keys.ts';
import { encodeRow, wholeRowDecoder } from './row-codec.ts';
import { RowRules } from './row-rules.ts';
import { scanPages } from './scan.ts';
import { SortedLoad } from './sorted-load.ts';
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
  if (isInverted(index))
    return yield* buildInverted(execution, table, invertedEntries(table, index));
  const { transaction } = execution;
  const indexKeys = new IndexKeys(table, index);
  const tablePrefix = keyspacePrefix(table.keyspace);
  const load = new SortedLoad(execution, indexKeys.span, index.unique ? refuse : undefined);

  function* refuse(suffix: Key): Task<never> {
    const bytes = yield* transaction.latest.get(tablePrefix + suffix);
    const row = wholeRowDecoder(table)(bytes ?? '');
    throw cannotBuildUnique(execution, table, index, indexKeys.values(execution, row));
  }

  function addRows(rowKeys: Key[], rows: Row[]): Task<void> {
    const keys: Key[] = [];
    const suffixes: Key[] = [];
    for (let i = 0; i < rowKeys.length; i++) {
      const suffix = rowKeys[i].slice(tablePrefix.length);
      const entry = indexKeys.entry(execution, rows[i], suffix);
      if (!entry) continue;
      keys.push(entry.key);
      suffixes.push(suffix);
    }
    return load.add(keys, suffixes);
  }

  yield* scanRows(execution, table, addRows, new Set(indexKeys.columns));
  yield* load.finish();
  if (index.deferral) yield* new DeferrableKey(table, indexKeys).verify(execution);
}

function* buildInverted(
  execution: Execution,
  table: TableDescriptor,
  entries: InvertedEntries,
): Task<void> {
  const load = new SortedLoad(execution, entries.span, undefined);
  const { length } = keyspacePrefix(table.keyspace);
  const gather = (keys: Key[], rows: Row[]): Task<void> =>
    entries.gather(
      execution,
      rows,
      keys.map((key) => key.slice(length)),
      (made, suffixes) => load.add(made, suffixes),
    );
  const wanted = new Set(entries.columns);
  yield* scanRows(execution, table, gather, wanted);
  yield* load.finish();
  if (!(entries instanceof Exclusion)) return;
  const verify = function* (keys: Key[], rows: Row[]): Task<void> {
    for (const [at, row] of rows.entries())
      yield* entries.verify(execution, { row, suffix: keys[at].slice(length) });
  };
  yield* scanRows(execution, table, verify, wanted);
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
  const rules = new RowRules(newTable, existingRowErrors);
  const decode = transform
    ? wholeRowDecoder(oldTable)
    : wholeRowDecoder(newTable, new Set([...rules.columns, ...(primary?.columns ?? [])]));

  const refuse =
    primary &&
    ((bytes: Bytes): never => {
      const values = primary.values(execution, wholeRowDecoder(newTable)(bytes));
      throw cannotBuildUnique(execution, newTable, primary.index, values);
    });
  const load = new SortedLoad(execution, keyspaceSpan(newTable.keyspace), refuse);

  const oldSpan = keyspaceSpan(oldTable.keyspace);
  yield* scanPages(execution, transaction.latest, oldSpan, function* (_, stored) {
    const keys: Key[] = [];
    const values = transform ? [] : stored;
    for (let at = 0; at < stored.length; at++) {
      const row = transform ? yield* transform(decode(stored[at])) : decode(stored[at]);
      if (transform) rules.complete(execution, row);
      rules.checkNotNull(execution, row);
      if (rules.hasConditions) yield* rules.checkConditions(execution, row);
      keys.push(prefix + (primary ? primary.rowSuffix(execution, row) : server.newRowKey()));
      if (transform) values.push(encodeRow(newTable, row));
    }
    yield* load.add(keys, values);
  });
  yield* load.finish();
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
