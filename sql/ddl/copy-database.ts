/**
 * CREATE DATABASE ... TEMPLATE. The copy is of one snapshot, so the template's sessions may carry on.
 * Every object gets a new id and every table new keyspaces; rows are copied as they are stored.
 */
import type { Bytes } from '../../engine/bytes.ts';
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { Reader } from '../../txn/api.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import {
  allIndexes,
  type DatabaseDescriptor,
  keyspacesOf,
  type SchemaDescriptor,
  type TableDescriptor,
} from '../catalog/descriptors.ts';
import type { SchemaMember } from '../catalog/entries.ts';
import { unsupported } from '../errors.ts';
import { Execution } from '../executor/execution.ts';
import type { Session } from '../session/session.ts';
import { lockTable } from '../session/table-locks.ts';
import { keyspacePrefix, keyspaceSpan } from '../storage/keys.ts';
import { encodeRow, wholeRowDecoder } from '../storage/row-codec.ts';
import { scanPages } from '../storage/scan.ts';
import { indexUses } from './indexes.ts';
import { holdsIds, Renumbering } from './renumbering.ts';

/** Fewer entries than this are cheaper to write with the commit than to load. */
const loadedEntriesMin = 512;

/** The caller's lock keeps the template from being dropped. */
export function* copyDatabase(
  session: Session,
  template: DatabaseDescriptor,
  databaseId: number,
): Task<void> {
  const { catalogs, sequences } = session.server;
  const source = catalogs.editor(template);
  const entries = yield* lockContents(session, source);
  const tables = entries.flatMap(({ id }) => source.findTable(id) ?? []);
  const snapshot = session.transaction.latestSnapshot();

  const renumbering = new Renumbering(catalogs.ownTypes);
  renumbering.ids.set(template.id, databaseId);
  const firstId = yield* catalogs.ids.allocate(entries.length);
  entries.forEach(({ id }, at) => renumbering.ids.set(id, firstId + at));
  const keyspaces = tables.flatMap(keyspacesOf);
  const firstKeyspace = yield* catalogs.keyspaces.allocate(keyspaces.length);
  keyspaces.forEach((keyspace, at) => renumbering.keyspaces.set(keyspace, firstKeyspace + at));
  for (const entry of entries) {
    let copy = renumbering.copy(entry);
    if (entry.kind === 'sequence' && copy.kind === 'sequence') {
      copy = { ...copy, counterId: copy.id, initial: yield* sequences.position(entry) };
    }
    session.catalog.put(session.transaction, copy);
  }
  const execution = new Execution(session, session.transaction, []);
  for (const table of tables) yield* copyTable(execution, snapshot, table, renumbering);
  yield* execution.finish();
  snapshot.release();
}

/** Gives the entries as they are once none of them can be dropped or rewritten. */
function* lockContents(
  session: Session,
  source: CatalogEditor,
): Task<(SchemaDescriptor | SchemaMember)[]> {
  const locked = new Set<number>();
  for (;;) {
    const entries = source
      .children<SchemaDescriptor>(source.database.id)
      .filter(({ temporary }) => !temporary)
      .flatMap((schema) => [schema, ...source.children<SchemaMember>(schema.id)]);
    const pending = entries.filter(
      ({ id, kind }) => (kind === 'table' || kind === 'sequence') && !locked.has(id),
    );
    if (pending.length === 0) return entries;
    for (const { id, kind } of pending) {
      // ALTER SEQUENCE, which moves a sequence to another counter, ignores the weaker mode.
      yield* lockTable(
        session,
        id,
        kind === 'table' ? LockMode.accessShare : LockMode.rowExclusive,
      );
      locked.add(id);
    }
  }
}

function* copyTable(
  execution: Execution,
  snapshot: Reader,
  table: TableDescriptor,
  renumbering: Renumbering,
): Task<void> {
  const { session, transaction } = execution;
  const convertRow = rowConverter(table, renumbering);
  for (const keyspace of keyspacesOf(table)) {
    const target = renumbering.keyspace(keyspace);
    const span = keyspaceSpan(target);
    const skipped = keyspacePrefix(keyspace).length;
    const convert = keyspace === table.keyspace ? convertRow : undefined;
    let isFirstPage = true;
    yield* scanPages(execution, snapshot, keyspaceSpan(keyspace), function* (oldKeys, stored) {
      const keys = oldKeys.map((key) => span.start + key.slice(skipped));
      const values = convert ? stored.map(convert) : stored;
      const isLarge = keys.length >= loadedEntriesMin;
      // Only a load needs the span declared, and each declared span slows the commit.
      if (isLarge && isFirstPage) transaction.createSpan(span);
      isFirstPage = false;
      if (isLarge && transaction.canLoad(span)) {
        yield* transaction.load(span, keys, values, false);
        return;
      }
      keys.forEach((key, i) => transaction.put(key, values[i]));
      if (transaction.overBudget) yield* transaction.relieve();
    });
  }
  const { statistics } = session.server.catalogs;
  const estimates = statistics.get(table.keyspace);
  if (estimates) yield* statistics.set(renumbering.keyspace(table.keyspace), estimates);
}

/** Undefined if the stored rows hold no id. An array's stored form holds its element type's. */
function rowConverter(
  table: TableDescriptor,
  renumbering: Renumbering,
): ((stored: Bytes) => Bytes) | undefined {
  const { columns } = table;
  columns.forEach(({ name, type }, position) => {
    if (!holdsIds(type) || !allIndexes(table).some((index) => indexUses(index, position))) return;
    throw unsupported(
      `copying the indexed ${type.displayName} column "${name}" of "${table.name}"`,
    );
  });
  if (
    !columns.some(
      ({ type }) =>
        holdsIds(type) || (type.element ?? type).fields || type.element?.category === 'E',
    )
  )
    return undefined;
  const decode = wholeRowDecoder(table);
  const shape = { columns: renumbering.copy(columns) };
  return (stored) =>
    encodeRow(
      shape,
      decode(stored).map((value, i) => renumbering.value(value, columns[i].type)),
    );
}
