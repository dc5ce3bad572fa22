import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import { missingRelation } from '../catalog/relation-names.ts';
import type { Session } from '../session/session.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import { lockEntry, wrongKind } from './lookup.ts';
import { TableChange, withIndex } from './table-change.ts';

/** Builds secondary indexes anew, and so completes one whose concurrent build failed. */
export function* reindex(
  session: Session,
  kind: 'table' | 'index',
  name: QualifiedName,
): Task<void> {
  const entry = yield* lockEntry(session, name, LockMode.accessExclusive);
  if (!entry) throw missingRelation(session.catalog, name);
  if (entry.kind !== kind) throw wrongKind(entry.name, kind);
  const table = session.catalog.table(entry.kind === 'index' ? entry.tableId : entry.id);
  session.checkNotInUse(table, `REINDEX ${kind.toUpperCase()}`);
  const change = new TableChange(session, table);
  for (const index of table.indexes) {
    if (kind === 'index' && index.id !== entry.id) continue;
    const keyspace = yield* session.server.catalogs.keyspaces.allocate();
    session.transaction.dropSpan(keyspaceSpan(index.keyspace));
    change.update((present) => withIndex(present, index.id, { keyspace, building: undefined }));
    change.newIndexIds.add(index.id);
  }
  yield* change.finish();
}
