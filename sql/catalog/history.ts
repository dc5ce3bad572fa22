import type { Snapshot } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import type { Catalog } from './catalog.ts';
import { decodeEntry, readSpan, tableEntrySpan } from './stored-form.ts';

/** Where a table's data was when a snapshot was taken. */
export interface PastTable {
  readonly keyspace: number;
  readonly indexKeyspaces: number[];
  /**
   * It has since been truncated, or its values rewritten. If it has only got or lost its primary
   * key, the old keyspace can still be read with today's columns.
   */
  readonly rewritten: boolean;
}

/**
 * Statements bind against the newest catalog, but storage that is newer than their snapshot holds
 * rows that they must not see. Undefined if the table did not exist yet.
 */
export function* tableAsOf(
  snapshot: Snapshot,
  catalog: Catalog,
  tableId: number,
): Task<PastTable | undefined> {
  const stored = yield* readSpan(snapshot, tableEntrySpan(tableId));
  const [table, ...indexes] = [...stored.values()].map(decodeEntry);
  if (table?.kind !== 'table') return undefined;
  return {
    keyspace: table.keyspace,
    indexKeyspaces: indexes.flatMap((index) => (index.kind === 'index' ? [index.keyspace] : [])),
    rewritten: table.generation !== catalog.table(tableId).generation,
  };
}
