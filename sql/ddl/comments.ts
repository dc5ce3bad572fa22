import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { requireSuperuser } from '../access/checks.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import { type Entry, kindOf, type RelationEntry } from '../catalog/entries.ts';
import { missingRelation } from '../catalog/relation-names.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockTable } from '../session/table-locks.ts';
import { findConstraint } from './constraints.ts';
import { requireDatabase } from './databases.ts';
import type { RelationKind } from './definitions.ts';
import { requireType } from './user-types.ts';
import { lockEntry, notSupportedFor, requireColumn, requireTable, wrongKind } from './lookup.ts';
import { lockRole, requireCreateRole } from './roles.ts';
import { requireSchema } from './schemas.ts';
import { updateTable, withColumn, withConstraint, withIndex } from './table-change.ts';

export type CommentTarget =
  | {
      readonly kind: RelationKind | 'type' | 'schema' | 'database' | 'role';
      readonly name: QualifiedName;
    }
  | { readonly kind: 'column' | 'constraint'; readonly name: QualifiedName; readonly part: string };

const mode = LockMode.shareUpdateExclusive;

export function* setComment(session: Session, target: CommentTarget, comment?: string): Task<void> {
  if ('part' in target) {
    const set = target.kind === 'column' ? commentOnColumn : commentOnConstraint;
    return yield* set(session, target.name, target.part, comment);
  }
  const entry = yield* lockWhole(session, target);
  if (entry.kind === 'table') updateTable(session, entry.id, (table) => ({ ...table, comment }));
  else session.catalog.put(session.transaction, { ...entry, comment });
}

function* lockWhole(session: Session, { kind, name }: CommentTarget): Task<Entry> {
  if (kind === 'role') {
    return yield* lockRole(session, name.name, ({ superuser }) => {
      if (superuser) requireSuperuser(session, 'comment on a superuser');
      requireCreateRole(session, 'must have CREATEROLE privilege');
    });
  }
  if (kind === 'type') return yield* requireType(session, name);
  if (kind === 'schema') return yield* requireSchema(session, name.name, LockMode.exclusive);
  if (kind === 'database') return yield* requireDatabase(session, name.name, LockMode.exclusive);
  const entry = yield* lockRelationEntry(session, name);
  if (kindOf(entry) !== kind) throw wrongKind(name.name, kind as RelationKind);
  return entry;
}

function* lockRelationEntry(session: Session, name: QualifiedName): Task<RelationEntry> {
  const entry = yield* lockEntry(session, name, mode, { tableMode: LockMode.accessShare });
  if (!entry) throw missingRelation(session.catalog, name);
  return entry;
}

function* commentOnColumn(
  session: Session,
  name: QualifiedName,
  column: string,
  comment?: string,
): Task<void> {
  const { catalog, searchPath } = session;
  const type = !catalog.findByName(name, searchPath) && catalog.findType(name, searchPath);
  const composite = type && type.kind === 'composite' && (yield* requireType(session, name));
  if (composite && composite.kind === 'composite') {
    const { fields } = composite;
    const at = requireColumn({ name: name.name, columns: fields }, column);
    return catalog.put(session.transaction, {
      ...composite,
      fields: fields.with(at, { ...fields[at], comment }),
    });
  }
  const entry = yield* lockRelationEntry(session, name);
  if (entry.kind !== 'table' && entry.kind !== 'view') {
    const message = `cannot set comment on relation "${entry.name}"`;
    throw new SqlError('42809', message, { detail: notSupportedFor(entry) });
  }
  const position = requireColumn(entry, column);
  if (entry.kind === 'table') {
    updateTable(session, entry.id, (table) => withColumn(table, position, { comment }));
    return;
  }
  const columns = entry.columns.with(position, { ...entry.columns[position], comment });
  session.catalog.put(session.transaction, { ...entry, columns });
}

function* commentOnConstraint(
  session: Session,
  table: QualifiedName,
  name: string,
  comment?: string,
): Task<void> {
  const { id } = yield* requireTable(session, table, mode);
  const constraint = findConstraint(session.catalog.table(id), name);
  if (!constraint) {
    throw new SqlError('42704', `constraint "${name}" for table "${table.name}" does not exist`);
  }
  if (!('keys' in constraint)) {
    updateTable(session, id, (present) => withConstraint(present, name, { comment }));
    return;
  }
  yield* lockTable(session, constraint.id, mode);
  updateTable(session, id, (present) =>
    withIndex(present, constraint.id, { constraintComment: comment }),
  );
}
