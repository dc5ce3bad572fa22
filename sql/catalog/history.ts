import type { Snapshot } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import type { CatalogEditor } from './catalog-editor.ts';
import { allIndexes } from './descriptors.ts';
import { entryKey } from './stored-form.ts';

/** The storage of a table that a snapshot may read. */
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
 * Statements bind against the newest catalog, but storage that was filled after their snapshot
 * holds rows that they must not see. That goes for an index that their own transaction has built
 * too, since it was built from the newest rows. Undefined if the table did not exist yet.
 */
export function* tableAsOf(
  snapshot: Snapshot,
  catalog: CatalogEditor,
  tableId: number,
): Task<PastTable | undefined> {
  const table = catalog.table(tableId);
  const { keyspace, generation } = table;
  const filledAt = catalog.storageCommittedAt(table);
  // Nobody else has written to a keyspace that is not committed yet.
  const isOwn = filledAt === Infinity;
  if (isOwn || filledAt <= snapshot.timestamp) {
    const indexKeyspaces = allIndexes(table)
      .filter((index) => isOwn || catalog.storageCommittedAt(index) <= snapshot.timestamp)
      .map((index) => index.keyspace);
    return { keyspace, indexKeyspaces, rewritten: false };
  }

  const stored = yield* snapshot.get(entryKey(table));
  const past = stored === undefined ? undefined : catalog.decode(stored);
  if (past?.kind !== 'table') return undefined;
  // This transaction has altered the table as well, which hides the entry that the snapshot had.
  if (past.keyspace === keyspace && catalog.hasEdited(tableId)) throw concurrentChange(table.name);
  return { keyspace: past.keyspace, indexKeyspaces: [], rewritten: past.generation !== generation };
}

export function concurrentChange(tableName: string): SqlError {
  const message = `could not serialize access due to a concurrent change of table "${tableName}"`;
  return new SqlError('40001', message);
}
