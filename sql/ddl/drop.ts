import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requireMayDrop } from '../access/checks.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import { kindOf } from '../catalog/entries.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import type { DropOptions, RelationKind } from './definitions.ts';
import { Demolition } from './demolition.ts';
import { lockEntry, notice, withArticle, wrongKind } from './lookup.ts';

export function* dropRelations(
  session: Session,
  kind: RelationKind,
  names: readonly QualifiedName[],
  { ifExists, cascade }: DropOptions,
): Task<void> {
  const demolition = new Demolition(session);
  for (const name of names) {
    const entry = yield* lockEntry(session, name, LockMode.accessExclusive, {
      authorize: (found) => requireMayDrop(session, found),
    });
    if (!entry) {
      const error = missing(session, kind, name);
      if (!ifExists) throw error;
      notice(session, `${error.message}, skipping`);
      continue;
    }
    if (kindOf(entry) !== kind) {
      const hint = `Use DROP ${kindOf(entry).toUpperCase()} to remove ${withArticle(kindOf(entry))}.`;
      throw wrongKind(name.name, kind, hint);
    }
    if (entry.kind === 'index') {
      session.checkNotInUse(session.catalog.table(entry.tableId), 'DROP INDEX');
    }
    yield* demolition.addRelation(entry);
  }
  yield* demolition.carryOut(cascade);
}

function missing(session: Session, kind: RelationKind, { schema, name }: QualifiedName): SqlError {
  if (schema !== undefined && !session.catalog.findSchema(schema)) {
    return new SqlError('3F000', `schema "${schema}" does not exist`);
  }
  return new SqlError(kind === 'index' ? '42704' : '42P01', `${kind} "${name}" does not exist`);
}
