import type { Timestamp, Transaction } from '../../txn/api.ts';
import type { Catalog, QualifiedName } from './catalog.ts';
import type { CatalogStore, Revision, Stored } from './catalog-store.ts';
import {
  allIndexes,
  type DatabaseDescriptor,
  type ForeignKeyDescriptor,
  type RelationDescriptor,
  type SchemaDescriptor,
  type SequenceDescriptor,
  type TableDescriptor,
  type TableStatistics,
} from './descriptors.ts';
import {
  type Entry,
  indexEntries,
  labels,
  type RelationEntry,
  type TableEntry,
  tableEntry,
} from './entries.ts';
import { EntrySet, type Slot } from './entry-set.ts';
import { encodeEntry, entryKey } from './stored-form.ts';

interface Edit {
  readonly id: number;
  /** What the transaction's changes held for the id before. */
  readonly slot: Slot;
  /** What the transaction saw before. */
  readonly replaced: Entry | undefined;
}

/** One session's view of the catalog: the newest committed entries under its own changes. */
export class CatalogEditor implements Catalog {
  readonly database: DatabaseDescriptor;
  readonly #store: CatalogStore;
  readonly #revision: Revision;
  /** The committed set itself until the first edit, then the changes over it. */
  #entries: EntrySet;
  readonly #edits: Edit[] = [];
  #ownVersion = 0;
  /** The committed version that `#ownVersion` was drawn for. */
  #basis = 0;

  constructor(store: CatalogStore, database: DatabaseDescriptor, revision: Revision) {
    this.#store = store;
    this.database = database;
    this.#revision = revision;
    this.#entries = store.committed;
  }

  get dirty(): boolean {
    return this.#edits.length > 0;
  }

  get version(): number {
    if (!this.dirty) return this.#revision.version;
    this.#catchUp();
    return this.#ownVersion;
  }

  get changedAt(): Timestamp {
    return this.#revision.changedAt;
  }

  schema(id: number): SchemaDescriptor {
    const entry = this.#entries.get(id);
    if (entry?.kind !== 'schema') throw new Error(`no schema has id ${id}`);
    return entry;
  }

  findSchema(name: string): SchemaDescriptor | undefined {
    return this.#entries.named(this.database.id, name);
  }

  table(id: number): TableDescriptor {
    const table = this.findTable(id);
    if (!table) throw new Error(`no table has id ${id}`);
    return table;
  }

  findTable(id: number): TableDescriptor | undefined {
    if (this.dirty) this.#catchUp();
    return this.#entries.table(id);
  }

  findRelation(name: QualifiedName, searchPath: readonly string[]): RelationDescriptor | undefined {
    const entry = this.findByName(name, searchPath);
    if (entry?.kind === 'table') return this.table(entry.id);
    return entry?.kind === 'sequence' ? entry : undefined;
  }

  /** Like `findRelation`, but finds indexes too. */
  findByName(name: QualifiedName, searchPath: readonly string[]): RelationEntry | undefined {
    for (const schemaName of name.schema === undefined ? searchPath : [name.schema]) {
      const schema = this.findSchema(schemaName);
      const entry = schema && this.findChild<RelationEntry>(schema.id, name.name);
      if (entry) return entry;
    }
    return undefined;
  }

  /** A table, index or sequence of this database. */
  findById(id: number): RelationEntry | undefined {
    const entry = this.#entries.get(id);
    if (!entry || !('schemaId' in entry)) return undefined;
    return this.schema(entry.schemaId).databaseId === this.database.id ? entry : undefined;
  }

  /** A database of the root, a schema of a database, or a relation of a schema. */
  findChild<E extends Entry>(parentId: number, name: string): E | undefined {
    return this.#entries.named(parentId, name);
  }

  children<E extends Entry>(parentId: number): E[] {
    return this.#entries.labelled(labels.within(parentId));
  }

  referencesTo(tableId: number): readonly ForeignKeyDescriptor[] {
    return this.#entries
      .labelled<TableEntry>(labels.references(tableId))
      .flatMap((child) => child.foreignKeys.filter((key) => key.parentId === tableId));
  }

  sequencesOwnedBy(tableId: number): SequenceDescriptor[] {
    return this.#entries.labelled(labels.ownedBy(tableId));
  }

  /** The tables with a default that names this relation. */
  tablesMentioning(relationId: number): TableEntry[] {
    return this.#entries.labelled(labels.mentions(relationId));
  }

  /** Whether any table of the schema has a check or foreign key of this name. */
  hasConstraint(schemaId: number, name: string): boolean {
    return this.#entries.labelled(labels.constraint(schemaId, name)).length > 0;
  }

  statistics(tableId: number): TableStatistics | undefined {
    return this.#store.statistics.get(this.table(tableId).keyspace);
  }

  storageCommittedAt(stored: Stored): Timestamp {
    return this.#store.storageCommittedAt(stored);
  }

  put(transaction: Transaction, entry: Entry): void {
    transaction.put(entryKey(entry), encodeEntry(entry));
    this.#edit(entry.id, entry);
  }

  remove(transaction: Transaction, entry: Entry): void {
    transaction.delete(entryKey(entry));
    this.#edit(entry.id, null);
  }

  /**
   * Stores a changed table. Only the entries that differ are written, so an index that another
   * transaction is adding or renaming stays untouched. `change` must not wait.
   */
  updateTable(
    transaction: Transaction,
    id: number,
    change: (table: TableDescriptor) => TableDescriptor,
  ): TableDescriptor {
    const before = this.table(id);
    const after = change(before);
    const [oldEntry, newEntry] = [tableEntry(before), tableEntry(after)];
    const fields = Object.keys(newEntry) as (keyof TableEntry)[];
    if (fields.some((field) => oldEntry[field] !== newEntry[field]))
      this.put(transaction, newEntry);

    const [oldIndexes, newIndexes] = [allIndexes(before), allIndexes(after)];
    for (const entry of indexEntries(before)) {
      if (!newIndexes.some((index) => index.id === entry.id)) this.remove(transaction, entry);
    }
    indexEntries(after).forEach((entry, i) => {
      const unchanged = before.schemaId === after.schemaId && oldIndexes.includes(newIndexes[i]);
      if (!unchanged) this.put(transaction, entry);
    });
    return this.table(id);
  }

  /** A point to roll back to. The transaction's own savepoint undoes the stored entries. */
  mark(): number {
    return this.#edits.length;
  }

  rollbackTo(mark: number): void {
    if (mark >= this.#edits.length) return;
    const undone: Entry[] = [];
    for (const { id, slot } of this.#edits.splice(mark).reverse()) {
      const entry = this.#entries.get(id);
      if (entry) undone.push(entry);
      this.#entries.set(id, slot);
    }
    if (mark === 0) this.#entries = this.#store.committed;
    this.#basis = 0;
    for (const entry of undone) this.#store.retire(entry, this.#entries.get(entry.id));
  }

  rollback(): void {
    this.rollbackTo(0);
  }

  /** Call from the transaction's `onCommit`, so that whoever gets its locks sees its changes. */
  commit(timestamp: Timestamp): void {
    if (!this.dirty) return;
    this.#store.publish(this.#entries, this.#revision, timestamp);
    this.#entries = this.#store.committed;
    for (const { id, replaced } of this.#edits.splice(0)) {
      if (replaced) this.#store.retire(replaced, this.#entries.get(id));
    }
  }

  #edit(id: number, entry: Entry | null): void {
    if (!this.dirty) this.#entries = new EntrySet(this.#store.committed);
    this.#edits.push({ id, slot: this.#entries.slots.get(id), replaced: this.#entries.get(id) });
    this.#entries.set(id, entry);
    this.#basis = 0;
  }

  #catchUp(): void {
    if (this.#basis === this.#revision.version) return;
    this.#basis = this.#revision.version;
    this.#ownVersion = this.#store.newVersion();
    this.#entries.forgetTables();
  }
}
