/**
 * CREATE INDEX CONCURRENTLY. The index is first committed empty and marked as building: from then on
 * every writer keeps it in step, but nothing reads it. Short transactions then add the entries of the
 * older rows, each under a lock on its row, and a last one takes the mark away.
 */
import type { Key, Span } from '../../engine/bytes.ts';
import { LockMode, RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import { type IndexDescriptor, isInverted, type TableDescriptor } from '../catalog/descriptors.ts';
import { missingRelation } from '../catalog/relation-names.ts';
import { Execution } from '../executor/execution.ts';
import type { Session } from '../session/session.ts';
import { lockTable, tableLockTarget } from '../session/table-locks.ts';
import { IndexKeys } from '../storage/index-keys.ts';
import { InvertedEntries } from '../storage/inverted/entries.ts';
import { keyspacePrefix, keyspaceSpan } from '../storage/keys.ts';
import { wholeRowDecoder } from '../storage/row-codec.ts';
import { breathe } from '../storage/scan.ts';
import { cannotBuildUnique } from '../storage/violations.ts';
import type { Row } from '../types/type.ts';
import { lockEntry } from './lookup.ts';
import { updateTable, withIndex } from './table-change.ts';

const rowsPerTransaction = 256;
const mode = LockMode.shareUpdateExclusive;

/** `addEmpty` adds the index as building. If a later step fails, it stays so, as in PostgreSQL. */
export function* createIndexConcurrently(
  session: Session,
  tableName: QualifiedName,
  addEmpty: () => Task<unknown>,
): Task<void> {
  const { catalog, block, txn } = session;
  const entry = yield* lockEntry(session, tableName, mode);
  if (!entry) throw missingRelation(catalog, tableName);
  // It outlasts the transactions, and keeps other DDL away until the end.
  const target = tableLockTarget(entry.id);
  yield* txn.lock(target, mode, true);
  try {
    const before = catalog.findTable(entry.id)?.indexes ?? [];
    yield* addEmpty();
    const table = catalog.table(entry.id);
    const index = table.indexes.find(({ id }) => !before.some((old) => old.id === id));
    if (!index) return;
    yield* block.commit();
    yield* fill(session, table, index);
    // In a cluster the entries are in other logs than the catalog, and have to be safe first.
    const durable = txn.durability();
    if (durable) yield durable;
    yield* lockTable(session, index.id, mode);
    updateTable(session, table.id, (present) =>
      withIndex(present, index.id, { building: undefined }),
    );
    yield* block.commit();
  } finally {
    txn.unlock(target, mode);
  }
}

function* fill(session: Session, table: TableDescriptor, index: IndexDescriptor): Task<void> {
  const indexKeys = isInverted(index) ? new InvertedEntries(index) : new IndexKeys(table, index);
  for (let rest: Span | undefined = keyspaceSpan(table.keyspace); rest;) {
    session.block.open();
    session.block.setIsolation('read committed');
    const execution = new Execution(session, session.transaction, []);
    rest = yield* fillSome(execution, table, indexKeys, rest);
    yield* execution.finish();
    yield* session.block.commit();
    yield* breathe(execution);
  }
}

/** Gives what is left of the span. It waits only for its first row, and so closes no deadlock. */
function* fillSome(
  execution: Execution,
  table: TableDescriptor,
  indexKeys: IndexKeys | InvertedEntries,
  span: Span,
): Task<Span | undefined> {
  const { transaction, snapshot } = execution;
  const decode = wholeRowDecoder(table, new Set(indexKeys.columns));
  const prefixLength = keyspacePrefix(table.keyspace).length;
  const page = yield* snapshot.scan(span, rowsPerTransaction, false);
  const rows = new Map<Key, Row>();
  let { rest } = page;
  for (const [at, key] of page.keys.entries()) {
    const outcome = yield* transaction.lockRow(key, RowLockMode.share, at === 0, snapshot);
    if (outcome.kind === 'busy') {
      rest = { start: key, end: span.end };
      break;
    }
    // A row that has moved got its entry from whoever moved it.
    const stays = outcome.kind === 'changed' && outcome.key === key;
    if (stays || outcome.kind === 'unchanged') {
      rows.set(key.slice(prefixLength), decode(stays ? outcome.value : page.values[at]));
    }
  }
  if (indexKeys instanceof IndexKeys) yield* addEntries(execution, table, indexKeys, rows);
  else
    for (const [suffix, row] of rows)
      yield* indexKeys.replace(execution, undefined, { row, suffix });
  return rest;
}

/** `rows` are by the end of their keys. A writer may have added a row's entry already. */
function* addEntries(
  execution: Execution,
  table: TableDescriptor,
  indexKeys: IndexKeys,
  rows: ReadonlyMap<Key, Row>,
): Task<void> {
  const { transaction } = execution;
  const entries = [...rows].flatMap(([suffix, row]) => {
    const entry = indexKeys.entry(execution, row, suffix);
    return entry ? { ...entry, suffix, row } : [];
  });
  if (execution.session.server.coordinator.cluster) {
    yield* transaction.claimAll(entries.flatMap(({ key, contested }) => (contested ? key : [])));
  }
  for (const { key, contested, suffix, row } of entries) {
    if (!contested) transaction.put(key, suffix);
    else if (((yield* transaction.insert(key, suffix)) ?? suffix) !== suffix) {
      throw cannotBuildUnique(execution, table, indexKeys.index, indexKeys.values(execution, row));
    }
    if (transaction.overBudget) yield* transaction.relieve();
  }
}
