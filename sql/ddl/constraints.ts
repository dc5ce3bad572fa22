import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { referencedColumns } from '../binder/expression-tools.ts';
import {
  allIndexes,
  type CheckDescriptor,
  declaredPrimaryKey,
  type ForeignKeyDescriptor,
  type IndexDescriptor,
  type TableDescriptor,
} from '../catalog/descriptors.ts';
import type { RelationEntry } from '../catalog/entries.ts';
import { SqlError, unsupported } from '../errors.ts';
import { lockTable } from '../session/table-locks.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import type {
  CheckDefinition,
  ConstraintDefinition,
  Deferral,
  DropOptions,
  KeyDefinition,
} from './definitions.ts';
import { Demolition } from './demolition.ts';
import { addForeignKey } from './foreign-keys.ts';
import { addIndex, keyColumns } from './indexes.ts';
import { findColumn, notice, requireColumn, wrongKind } from './lookup.ts';
import { chooseConstraintName, claimRelationName } from './names.ts';
import { inFiringOrder, type TableChange, withConstraint, withIndex } from './table-change.ts';

export type Constraint = IndexDescriptor | CheckDescriptor | ForeignKeyDescriptor;

export function findConstraint(table: TableDescriptor, name: string): Constraint | undefined {
  const keys = allIndexes(table).filter((index) => index.constraint);
  return [...keys, ...table.checks, ...table.foreignKeys].find((found) => found.name === name);
}

export function requireFreeConstraintName(table: TableDescriptor, name: string): void {
  if (!findConstraint(table, name)) return;
  throw new SqlError('42710', `constraint "${name}" for relation "${table.name}" already exists`);
}

export function* addConstraint(change: TableChange, definition: ConstraintDefinition): Task<void> {
  const { table } = change;
  const { name, kind } = definition;
  // A key that repeats a key's name is reported as a clash of relations.
  const clashOfIndexes =
    (kind === 'primary key' || kind === 'unique') &&
    allIndexes(table).some((index) => index.name === name);
  if (name !== undefined && !clashOfIndexes) requireFreeConstraintName(table, name);

  if (definition.kind === 'check') addCheck(change, definition);
  else if (definition.kind === 'foreign key') yield* addForeignKey(change, definition);
  else if (definition.kind === 'exclusion') yield* addIndex(change, definition);
  else yield* addKey(change, definition);
}

function addCheck(change: TableChange, definition: CheckDefinition): void {
  const { session, table } = change;
  const condition = definition.condition(table);
  const used = [...referencedColumns(condition)].map((position) => table.columns[position].name);
  const name =
    definition.name ?? chooseConstraintName(session, table, used.length > 1 ? [] : used, 'check');
  const check: CheckDescriptor = {
    name,
    condition,
    notValid: definition.notValid,
    noInherit: definition.noInherit,
  };
  change.update(() => ({ ...table, checks: inFiringOrder([...table.checks, check]) }));
  if (!check.notValid) change.checksToVerify.add(name);
}

function* addKey(change: TableChange, definition: KeyDefinition): Task<void> {
  const { table } = change;
  const { kind, name, columns, usingIndex, location } = definition;
  columns.forEach((column, i) => {
    if (columns.indexOf(column) < i) {
      const message = `column "${column}" appears twice in ${kind} constraint`;
      throw new SqlError('42701', message, { location });
    }
    if (kind === 'primary key') requireColumn(table, column);
    if (findColumn(table, column) < 0) {
      throw new SqlError('42703', `column "${column}" named in key does not exist`);
    }
  });
  if (kind === 'primary key' && declaredPrimaryKey(table)) {
    throw new SqlError('42P16', `multiple primary keys for table "${table.name}" are not allowed`);
  }

  if (usingIndex !== undefined) yield* adoptIndex(change, definition, usingIndex);
  else {
    const keys = columns.map((column) => ({ name: column, descending: false, nullsFirst: false }));
    yield* addIndex(change, {
      name,
      keys,
      unique: true,
      constraint: kind,
      included: definition.included,
      nullsEqual: definition.nullsEqual,
      deferral: definition.deferral,
    });
  }

  const primaryKey = declaredPrimaryKey(change.table);
  for (const position of (primaryKey && keyColumns(primaryKey)) ?? []) {
    if (!table.columns[position].notNull) change.updateColumn(position, { notNull: true });
  }
}

function* adoptIndex(change: TableChange, key: KeyDefinition, indexName: string): Task<void> {
  const { session, table } = change;
  const { location } = key;
  const index = session.catalog.findChild<RelationEntry>(table.schemaId, indexName);
  if (!index) throw new SqlError('42704', `index "${indexName}" does not exist`, { location });
  if (index.kind !== 'index') throw wrongKind(indexName, 'index');
  if (index.constraint || index.tableId !== table.id) {
    const problem = index.constraint
      ? 'is already associated with a constraint'
      : `does not belong to table "${table.name}"`;
    throw new SqlError('55000', `index "${indexName}" ${problem}`, { location });
  }
  if (index.building)
    throw new SqlError('55000', `index "${indexName}" is not valid`, { location });
  if (index.nullsEqual && key.kind === 'primary key') {
    throw new SqlError('42P16', 'primary keys cannot use NULLS NOT DISTINCT indexes');
  }
  const problem = unfitForKey(index);
  if (problem) {
    const detail = 'Cannot create a primary key or unique constraint using such an index.';
    throw new SqlError('42809', problem, { detail, location });
  }

  const name = key.name ?? indexName;
  if (name !== indexName) {
    notice(
      session,
      `ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index "${indexName}" to "${name}"`,
    );
    yield* claimRelationName(session, table.schemaId, name);
  }
  requireFreeConstraintName(table, name);
  const deferrable = key.deferral && (yield* makeDeferrable(change, index, key));
  change.update((present) =>
    withIndex(present, index.id, { name, constraint: key.kind, ...deferrable }),
  );
}

/** The index of a deferrable key has another layout, so it is built again. */
function* makeDeferrable(
  { session, table, newIndexIds }: TableChange,
  { id, keyspace }: Pick<IndexDescriptor, 'id' | 'keyspace'>,
  { deferral, location }: KeyDefinition,
): Task<Partial<IndexDescriptor>> {
  if (session.catalog.referencesTo(table.id).some(({ parentIndexId }) => parentIndexId === id)) {
    throw unsupported('making an index deferrable that a foreign key refers to', location);
  }
  session.transaction.dropSpan(keyspaceSpan(keyspace));
  newIndexIds.add(id);
  return { unique: false, deferral, keyspace: yield* session.server.catalogs.keyspaces.allocate() };
}

function unfitForKey(index: IndexDescriptor): string | undefined {
  if (!index.unique) return `"${index.name}" is not a unique index`;
  if (!keyColumns(index)) return `index "${index.name}" contains expressions`;
  if (index.predicate) return `"${index.name}" is a partial index`;
  const number = index.keys.findIndex((key) => key.descending || key.nullsFirst) + 1;
  if (number === 0) return undefined;
  return `index "${index.name}" column number ${number} does not have default sorting behavior`;
}

export function* dropConstraint(
  { session, table }: TableChange,
  name: string,
  { ifExists, cascade }: DropOptions,
): Task<void> {
  if (ifExists && !findConstraint(table, name)) {
    notice(session, `${missingConstraint(table, name)}, skipping`);
    return;
  }
  const demolition = new Demolition(session);
  yield* demolition.addConstraint(table, requireConstraint(table, name));
  yield* demolition.carryOut(cascade, table.id);
}

export function alterConstraint(change: TableChange, name: string, deferral: Deferral): void {
  const { table } = change;
  if (!('parentId' in requireConstraint(table, name))) {
    const message = `constraint "${name}" of relation "${table.name}" is not a foreign key constraint`;
    throw new SqlError('42809', message);
  }
  const { deferrable, initiallyDeferred } = deferral;
  change.update(() => withConstraint(table, name, { deferrable, initiallyDeferred }));
}

export function* validateConstraint(change: TableChange, name: string): Task<void> {
  const { session, table } = change;
  const constraint = requireConstraint(table, name);
  if ('keys' in constraint) {
    const message = `constraint "${name}" of relation "${table.name}" is not a foreign key or check constraint`;
    throw new SqlError('42809', message);
  }
  if (!constraint.notValid) return;
  if ('parentId' in constraint) {
    yield* lockTable(session, constraint.parentId, LockMode.rowShare);
    change.foreignKeysToVerify.push({ ...constraint, notValid: false });
  } else change.checksToVerify.add(name);
  change.update((present) => withConstraint(present, name, { notValid: false }));
}

function requireConstraint(table: TableDescriptor, name: string): Constraint {
  const constraint = findConstraint(table, name);
  if (!constraint) throw new SqlError('42704', missingConstraint(table, name));
  return constraint;
}

function missingConstraint(table: TableDescriptor, name: string): string {
  return `constraint "${name}" of relation "${table.name}" does not exist`;
}
