/** RENAME and SET SCHEMA. Everything refers to its object by id, so only the object changes. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { allIndexes } from '../catalog/descriptors.ts';
import type { RelationEntry } from '../catalog/entries.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockTable } from '../session/table-locks.ts';
import { requireUserColumnName } from './columns.ts';
import { findConstraint, requireFreeConstraintName } from './constraints.ts';
import type { AlterTarget } from './definitions.ts';
import { findColumn, lockTarget, wrongKind } from './lookup.ts';
import { claimName, claimRelationName, creationSchema } from './names.ts';
import { updateTable, withColumn, withConstraint } from './table-change.ts';
import { isTemporary } from './temporary.ts';

export function* renameRelation(session: Session, target: AlterTarget, name: string): Task<void> {
  const mode = target.kind === 'index' ? LockMode.shareUpdateExclusive : LockMode.accessExclusive;
  const entry = yield* lockTarget(session, target, mode);
  if (entry) yield* rename(session, entry, name);
}

function* rename(session: Session, entry: RelationEntry, name: string): Task<void> {
  yield* claimRelationName(session, entry.schemaId, name);
  if (entry.kind === 'table') {
    updateTable(session, entry.id, (table) => ({ ...table, name }));
    return;
  }
  if (entry.kind === 'index' && entry.constraint) {
    requireFreeConstraintName(session.catalog.table(entry.tableId), name);
  }
  session.catalog.put(session.transaction, { ...entry, name });
}

export function* renameColumn(
  session: Session,
  target: AlterTarget,
  oldName: string,
  name: string,
): Task<void> {
  const table = yield* lockTarget(session, target, LockMode.accessExclusive);
  if (!table) return;
  if (table.kind !== 'table' && table.kind !== 'view') throw wrongKind(table.name, 'table');
  const position = findColumn(table, oldName);
  if (position < 0) throw new SqlError('42703', `column "${oldName}" does not exist`);
  requireUserColumnName(name);
  if (findColumn(table, name) >= 0) {
    throw new SqlError('42701', `column "${name}" of relation "${table.name}" already exists`);
  }
  if (table.kind === 'table') {
    updateTable(session, table.id, (present) => withColumn(present, position, { name }));
    return;
  }
  const columns = table.columns.with(position, { ...table.columns[position], name });
  session.catalog.put(session.transaction, { ...table, columns });
}

export function* renameConstraint(
  session: Session,
  target: AlterTarget,
  oldName: string,
  name: string,
): Task<void> {
  const entry = yield* lockTarget(session, target, LockMode.accessExclusive);
  if (!entry) return;
  if (entry.kind !== 'table') throw wrongKind(entry.name, 'table');
  const table = session.catalog.table(entry.id);
  const constraint = findConstraint(table, oldName);
  if (!constraint) {
    throw new SqlError('42704', `constraint "${oldName}" for table "${table.name}" does not exist`);
  }
  const index = 'keys' in constraint && session.catalog.findById(constraint.id);
  if (index) return yield* rename(session, index, name);
  requireFreeConstraintName(table, name);
  updateTable(session, table.id, (present) => withConstraint(present, oldName, { name }));
}

export function* moveToSchema(session: Session, target: AlterTarget, schema: string): Task<void> {
  const { catalog, transaction } = session;
  const entry = yield* lockTarget(session, target, LockMode.accessExclusive);
  if (!entry) return;
  if (entry.kind === 'index') {
    throw new SqlError('42809', `cannot change schema of index "${entry.name}"`, {
      hint: 'Change the schema of the table instead.',
    });
  }
  if (entry.kind === 'sequence' && entry.owner) {
    const table = catalog.table(entry.owner.tableId);
    throw new SqlError('0A000', 'cannot move an owned sequence into another schema', {
      detail: `Sequence "${entry.name}" is linked to table "${table.name}".`,
    });
  }
  const schemaId = (yield* creationSchema(session, { schema, name: entry.name })).id;
  if (isTemporary(session, entry) || isTemporary(session, { schemaId })) {
    throw new SqlError('0A000', 'cannot move objects into or out of temporary schemas');
  }
  if (schemaId === entry.schemaId) return;

  for (const { id } of catalog.sequencesOwnedBy(entry.id)) {
    yield* lockTable(session, id, LockMode.accessExclusive);
  }
  const others = entry.kind !== 'table' ? [entry] : catalog.sequencesOwnedBy(entry.id);
  const indexes = entry.kind === 'table' ? allIndexes(catalog.table(entry.id)) : [];
  for (const { name } of [entry, ...indexes, ...others]) {
    if (yield* claimName(session, schemaId, name)) continue;
    throw new SqlError('42P07', `relation "${name}" already exists in schema "${schema}"`);
  }
  if (entry.kind === 'table') updateTable(session, entry.id, (table) => ({ ...table, schemaId }));
  for (const other of others) catalog.put(transaction, { ...other, schemaId });
}
