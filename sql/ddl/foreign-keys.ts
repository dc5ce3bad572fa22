import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { permissionDenied } from '../access/checks.ts';
import { Privilege } from '../access/privileges.ts';
import {
  allIndexes,
  declaredPrimaryKey,
  type ForeignKeyDescriptor,
  type IndexDescriptor,
  type TableDescriptor,
} from '../catalog/descriptors.ts';
import type { RelationEntry } from '../catalog/entries.ts';
import { missingRelation } from '../catalog/relation-names.ts';
import { SqlError } from '../errors.ts';
import { findCast } from '../functions/casts.ts';
import type { Session } from '../session/session.ts';
import type { ForeignKeyDefinition } from './definitions.ts';
import { indexColumnsMax, keyColumns } from './indexes.ts';
import { findColumn, lockEntry } from './lookup.ts';
import { chooseConstraintName } from './names.ts';
import type { TableChange } from './table-change.ts';
import { isTemporary } from './temporary.ts';

export function* addForeignKey(change: TableChange, definition: ForeignKeyDefinition): Task<void> {
  const { session } = change;
  const authorize = (entry: RelationEntry, positions: readonly number[] = []): void => {
    if (entry.kind === 'index') throw notATable(entry);
    if (!session.rights.mayOnColumns(Privilege.references, entry, positions))
      throw permissionDenied(entry);
  };
  const found = yield* lockEntry(session, definition.parent, LockMode.shareRowExclusive, {
    authorize,
  });
  if (!found) throw missingRelation(session.catalog, definition.parent);
  if (found.kind !== 'table' || found.materialized) throw notATable(found);
  const parent = session.catalog.table(found.id);
  const { table } = change;

  if (isTemporary(session, table) !== isTemporary(session, parent)) {
    const kind = isTemporary(session, table) ? 'temporary' : 'permanent';
    throw new SqlError('42P16', `constraints on ${kind} tables may reference only ${kind} tables`);
  }
  if (parent.onCommit === 'delete rows' && !table.onCommit) {
    throw new SqlError('0A000', 'unsupported ON COMMIT and foreign key combination');
  }
  const columns = positionsOf(table, definition.columns);
  if (columns.some((position) => table.columns[position].generated)) refuseWriting(definition);
  const setOnDelete = definition.setOnDelete && positionsOf(table, definition.setOnDelete);
  const outsider = setOnDelete?.find((position) => !columns.includes(position));
  if (outsider !== undefined) {
    const message = `column "${table.columns[outsider].name}" referenced in ON DELETE SET action must be part of foreign key`;
    throw new SqlError('42P10', message);
  }
  const named = positionsOf(parent, definition.parentColumns);
  const parentIndex = named.length > 0 ? uniqueIndexOn(parent, named) : primaryKeyOf(parent);
  const parentColumns = named.length > 0 ? named : (keyColumns(parentIndex) ?? []);
  authorize(parent, parentColumns);
  if (columns.length !== parentColumns.length) {
    const message = 'number of referencing and referenced columns for foreign key disagree';
    throw new SqlError('42830', message);
  }

  const { matchFull, onDelete, onUpdate, deferrable, initiallyDeferred, notValid } = definition;
  const key: ForeignKeyDescriptor = {
    name: definition.name ?? chooseConstraintName(session, table, definition.columns, 'fkey'),
    tableId: table.id,
    columns,
    parentId: parent.id,
    parentColumns,
    parentIndexId: parentIndex.id,
    matchFull,
    onDelete,
    onUpdate,
    setOnDelete,
    deferrable,
    initiallyDeferred,
    notValid,
  };
  requireComparableColumns(session, key);
  change.update(() => ({ ...table, foreignKeys: [...table.foreignKeys, key] }));
  change.foreignKeysToVerify.push(key);
}

function notATable({ name }: RelationEntry): SqlError {
  return new SqlError('42809', `referenced relation "${name}" is not a table`);
}

export function requireComparableColumns({ catalog }: Session, key: ForeignKeyDescriptor): void {
  key.columns.forEach((position, i) => {
    const child = catalog.table(key.tableId).columns[position];
    const parent = catalog.table(key.parentId).columns[key.parentColumns[i]];
    if (child.type.ordering === parent.type.ordering) return;
    if (findCast(child.type, parent.type, 'implicit')) return;
    throw new SqlError('42804', `foreign key constraint "${key.name}" cannot be implemented`, {
      detail:
        `Key columns "${child.name}" and "${parent.name}" are of incompatible types: ` +
        `${child.type.displayName} and ${parent.type.displayName}.`,
    });
  });
}

/** No action may assign to a generated column. */
function refuseWriting({ onUpdate, onDelete }: ForeignKeyDefinition): void {
  const updates = onUpdate === 'cascade' || onUpdate.startsWith('set');
  if (!updates && !onDelete.startsWith('set')) return;
  const event = updates ? 'ON UPDATE' : 'ON DELETE';
  throw new SqlError(
    '42601',
    `invalid ${event} action for foreign key constraint containing generated column`,
  );
}

function positionsOf(table: TableDescriptor, names: readonly string[]): number[] {
  if (names.length > indexColumnsMax) {
    throw new SqlError('54011', `cannot have more than ${indexColumnsMax} keys in a foreign key`);
  }
  return names.map((name) => {
    const position = findColumn(table, name);
    if (position >= 0) return position;
    const message = `column "${name}" referenced in foreign key constraint does not exist`;
    throw new SqlError('42703', message);
  });
}

function primaryKeyOf(parent: TableDescriptor): IndexDescriptor {
  if (parent.primaryKey) return parent.primaryKey;
  if (declaredPrimaryKey(parent)) {
    throw new SqlError(
      '55000',
      `cannot use a deferrable primary key for referenced table "${parent.name}"`,
    );
  }
  throw new SqlError('42704', `there is no primary key for referenced table "${parent.name}"`);
}

function uniqueIndexOn(parent: TableDescriptor, positions: readonly number[]): IndexDescriptor {
  if (new Set(positions).size < positions.length) {
    throw new SqlError('42830', 'foreign key referenced-columns list must not contain duplicates');
  }
  const matches = allIndexes(parent).filter((index) => {
    const columns = index.building || index.predicate ? undefined : keyColumns(index);
    return columns?.length === positions.length && positions.every((p) => columns.includes(p));
  });
  const match = matches.find(({ unique }) => unique);
  if (match) return match;
  if (matches.some(({ deferral }) => deferral)) {
    const message = `cannot use a deferrable unique constraint for referenced table "${parent.name}"`;
    throw new SqlError('55000', message);
  }
  throw new SqlError(
    '42830',
    `there is no unique constraint matching given keys for referenced table "${parent.name}"`,
  );
}
