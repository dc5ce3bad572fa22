/**
 * An entry is the unit that the catalog stores and replaces. Indexes are entries apart from their
 * table, because two transactions may add or rename indexes of one table at the same time. Every
 * change to any one entry is made under a lock that excludes all other changes to it.
 */
import { mentionedBy } from './dependencies.ts';
import type {
  DatabaseDescriptor,
  FunctionDescriptor,
  IndexDescriptor,
  RoleDescriptor,
  SchemaDescriptor,
  SequenceDescriptor,
  TableDescriptor,
  TypeDescriptor,
  ViewDescriptor,
  ViewUse,
} from './descriptors.ts';
import { allIndexes } from './descriptors.ts';

export type TableEntry = Omit<TableDescriptor, 'primaryKey' | 'indexes'>;

export interface IndexEntry extends IndexDescriptor {
  readonly kind: 'index';
  readonly schemaId: number;
  readonly tableId: number;
}

export type RelationEntry = TableEntry | IndexEntry | SequenceDescriptor | ViewDescriptor;

/** All but functions share one set of names in a schema. */
export type SchemaMember = RelationEntry | TypeDescriptor | FunctionDescriptor;

/** A database or anything in it. */
export type DatabaseObject = DatabaseDescriptor | SchemaDescriptor | SchemaMember;

export type Entry = RoleDescriptor | DatabaseObject;

/** The parent of every database. */
export const rootId = 0;
/** The parent of every role. */
export const rolesId = 1;

/** The ways to look entries up, other than by id. */
export const labels = {
  named: (parentId: number, name: string): string => `named ${parentId} ${name}`,
  functions: (schemaId: number, name: string): string => `functions ${schemaId} ${name}`,
  within: (parentId: number): string => `within ${parentId}`,
  indexOf: (tableId: number): string => `index ${tableId}`,
  ownedBy: (tableId: number): string => `owned ${tableId}`,
  /** Tables with a foreign key to the table. */
  references: (tableId: number): string => `references ${tableId}`,
  /** Entries for which `mentionedBy` gives this id. */
  mentions: (id: number): string => `mentions ${id}`,
  temporary: 'temporary',
  /** Tables with a check or foreign key of this name. */
  constraint: (schemaId: number, name: string): string => `constraint ${schemaId} ${name}`,
};

function parentOf(entry: Entry): number {
  if (entry.kind === 'role') return rolesId;
  if (entry.kind === 'database') return rootId;
  return entry.kind === 'schema' ? entry.databaseId : entry.schemaId;
}

export function labelsOf(entry: Entry): string[] {
  const parentId = parentOf(entry);
  const named = entry.kind === 'function' ? labels.functions : labels.named;
  const result = [named(parentId, entry.name), labels.within(parentId)];
  if (entry.kind === 'index') result.push(labels.indexOf(entry.tableId));
  if (entry.kind === 'sequence' && entry.owner) result.push(labels.ownedBy(entry.owner.tableId));
  if (entry.kind === 'table') {
    for (const key of entry.foreignKeys) result.push(labels.references(key.parentId));
    for (const { name } of [...entry.checks, ...entry.foreignKeys]) {
      result.push(labels.constraint(parentId, name));
    }
  }
  if (entry.kind === 'schema' && entry.temporary) result.push(labels.temporary);
  return [...result, ...mentionedBy(entry).map(labels.mentions)];
}

/** A view, or the query of a materialized one in the form of a view. */
export function asView(entry: Entry | undefined): ViewDescriptor | undefined {
  if (entry?.kind !== 'table') return entry?.kind === 'view' ? entry : undefined;
  return entry.materialized && { ...entry, ...entry.materialized, kind: 'view' };
}

/** What the frozen query of a view or the frozen body of a function depends on. */
export function usesOf(entry: Entry | undefined): readonly ViewUse[] {
  return (entry?.kind === 'function' ? entry : asView(entry))?.uses ?? [];
}

export type RelationKind = RelationEntry['kind'] | 'materialized view';

/** As statements name it. */
export function kindOf(entry: RelationEntry | TableDescriptor): RelationKind {
  return entry.kind === 'table' && entry.materialized ? 'materialized view' : entry.kind;
}

export function tableEntry(table: TableDescriptor): TableEntry {
  const { primaryKey: _primaryKey, indexes: _indexes, ...entry } = table;
  return entry;
}

export function indexEntries(table: TableDescriptor): IndexEntry[] {
  const { schemaId, id: tableId } = table;
  return allIndexes(table).map((index) => ({ ...index, kind: 'index', schemaId, tableId }));
}
