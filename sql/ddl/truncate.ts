import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requireOwner, requirePrivilege } from '../access/checks.ts';
import { Privilege } from '../access/privileges.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockTable } from '../session/table-locks.ts';
import { needing, notice, requireTable } from './lookup.ts';
import { changeSequence } from './sequences.ts';
import { moveToNewStorage } from './table-change.ts';

export function* truncate(
  session: Session,
  names: readonly QualifiedName[],
  { restartIdentity, cascade }: { readonly restartIdentity: boolean; readonly cascade: boolean },
): Task<void> {
  const { catalog } = session;
  const ids = new Set<number>();
  for (const name of names) {
    ids.add(
      (yield* requireTable(
        session,
        name,
        LockMode.accessExclusive,
        needing(session, Privilege.truncate),
      )).id,
    );
  }
  // The loop also visits the tables that it adds.
  for (const id of ids) {
    session.checkNotInUse(catalog.table(id), 'TRUNCATE');
    for (const { tableId } of catalog.referencesTo(id)) {
      if (ids.has(tableId)) continue;
      const { name } = catalog.table(tableId);
      if (!cascade) throw stillReferenced(catalog.table(id).name, name);
      notice(session, `truncate cascades to table "${name}"`);
      requirePrivilege(session, Privilege.truncate, catalog.table(tableId));
      yield* lockTable(session, tableId, LockMode.accessExclusive);
      ids.add(tableId);
    }
  }
  for (const id of ids) {
    yield* moveToNewStorage(session, catalog.table(id), true);
    for (const sequence of restartIdentity ? catalog.sequencesOwnedBy(id) : []) {
      requireOwner(session, sequence);
      yield* changeSequence(session, sequence.id, { restart: null });
    }
  }
}

function stillReferenced(parent: string, child: string): SqlError {
  return new SqlError('0A000', 'cannot truncate a table referenced in a foreign key constraint', {
    detail: `Table "${child}" references "${parent}".`,
    hint: `Truncate table "${child}" at the same time, or use TRUNCATE ... CASCADE.`,
  });
}
