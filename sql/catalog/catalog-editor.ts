import type { Bytes } from '../../engine/bytes.ts';
import type { Timestamp, Transaction } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import type { SearchPath } from '../access/search-path.ts';
import type { Catalog, QualifiedName } from './catalog.ts';
import type { CatalogStore, Revision, Stored } from './catalog-store.ts';
import { mentionedBy } from './dependencies.ts';
import {
  allIndexes,
  type DatabaseDescriptor,
  type DomainDescriptor,
  type ForeignKeyDescriptor,
  type FunctionDescriptor,
  isType,
  type RelationDescriptor,
  type RoleDescriptor,
  type SchemaDescriptor,
  type SequenceDescriptor,
  type TableDescriptor,
  type TableStatistics,
  type TypeDescriptor,
} from './descriptors.ts';
import {
  type Entry,
  indexEntries,
  labels,
  type RelationEntry,
  rolesId,
  type SchemaMember,
  tableEntry,
  type TableEntry,
} from './entries.ts';
import { EntrySet, type Slot } from './entry-set.ts';
import { decodeEntry, encodeEntry, entryKey } from './stored-form.ts';

/** What a session calls its own temporary schema. */
export const temporarySchemaAlias = 'pg_temp';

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
  /** Set once the session has wanted a temporary schema, which may not exist at present. */
  temporarySchemaId: number | undefined;
  readonly #store: CatalogStore;
  readonly #revision: Revision;
  /** The committed set itself until the first edit, then the changes over it. */
  #entries: EntrySet;
  readonly #edits: Edit[] = [];
  /** In a cluster, the change record of the commit that is under way. */
  #changeNumber: number | undefined;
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
    // Temporary relations give names a meaning that no other session's plans share.
    if (!this.dirty && this.temporarySchemaId === undefined) return this.#revision.version;
    this.#catchUp();
    return this.#ownVersion;
  }

  get transactions(): Revision['transactions'] {
    return this.#revision.transactions;
  }

  get changedAt(): Timestamp {
    return this.#revision.changedAt;
  }

  /** `database` as it is now, where that is as it was when the session began. */
  get currentDatabase(): DatabaseDescriptor {
    return (this.#entries.get(this.database.id) as DatabaseDescriptor | undefined) ?? this.database;
  }

  /** Of any database. */
  entry(id: number): Entry | undefined {
    return this.#entries.get(id);
  }

  role(id: number): RoleDescriptor | undefined {
    const entry = this.#entries.get(id);
    return entry?.kind === 'role' ? entry : undefined;
  }

  findRole(name: string): RoleDescriptor | undefined {
    return this.findChild(rolesId, name);
  }

  roles(): RoleDescriptor[] {
    return this.children(rolesId);
  }

  schema(id: number): SchemaDescriptor {
    const entry = this.#entries.get(id);
    if (entry?.kind !== 'schema') throw new Error(`no schema has id ${id}`);
    return entry;
  }

  findSchema(name: string): SchemaDescriptor | undefined {
    if (name === temporarySchemaAlias) return this.temporarySchema;
    const schema = this.#entries.named<SchemaDescriptor>(this.database.id, name);
    return schema?.temporary && schema.id !== this.temporarySchemaId ? undefined : schema;
  }

  get temporarySchema(): SchemaDescriptor | undefined {
    const id = this.temporarySchemaId;
    return id === undefined ? undefined : (this.#entries.get(id) as SchemaDescriptor | undefined);
  }

  table(id: number): TableDescriptor {
    const table = this.findTable(id);
    if (!table) throw new Error(`no table has id ${id}`);
    return table;
  }

  relation(id: number): RelationDescriptor {
    const entry = this.findById(id);
    return entry?.kind === 'view' || entry?.kind === 'sequence' ? entry : this.table(id);
  }

  findTable(id: number): TableDescriptor | undefined {
    if (this.dirty) this.#catchUp();
    return this.#entries.table(id);
  }

  findRelation(name: QualifiedName, searchPath: SearchPath): RelationDescriptor | undefined {
    const entry = this.findByName(name, searchPath);
    if (entry?.kind === 'table') return this.table(entry.id);
    return entry?.kind === 'index' ? undefined : entry;
  }

  /** Like `findRelation`, but finds indexes too. */
  findByName(name: QualifiedName, searchPath: SearchPath): RelationEntry | undefined {
    const { schemas } = searchPath;
    const path = schemas.includes(temporarySchemaAlias)
      ? schemas
      : [temporarySchemaAlias, ...schemas];
    return this.#search(name, searchPath, path).find(
      (entry): entry is RelationEntry => !isType(entry),
    );
  }

  findType(name: QualifiedName, searchPath: SearchPath): TypeDescriptor | undefined {
    return this.#search(name, searchPath).find(isType);
  }

  /** All of that name, in the order of the path. */
  findFunctions(name: QualifiedName, searchPath: SearchPath): FunctionDescriptor[] {
    return this.#searched(name, searchPath).flatMap(({ id }) => this.functionsIn(id, name.name));
  }

  functionsIn(schemaId: number, name: string): FunctionDescriptor[] {
    return this.#entries.labelled(labels.functions(schemaId, name));
  }

  findFunction(id: number): FunctionDescriptor | undefined {
    const entry = this.#member(id);
    return entry?.kind === 'function' ? entry : undefined;
  }

  #search(
    name: QualifiedName,
    searchPath: SearchPath,
    schemas?: readonly string[],
  ): SchemaMember[] {
    return this.#searched(name, searchPath, schemas).flatMap(
      ({ id }) => this.findChild<SchemaMember>(id, name.name) ?? [],
    );
  }

  /** Throws if the name is qualified with a schema that the role may not use. */
  #searched(
    { schema, location }: QualifiedName,
    searchPath: SearchPath,
    schemas = searchPath.schemas,
  ): SchemaDescriptor[] {
    return (schema === undefined ? schemas : [schema]).flatMap((schemaName) => {
      const found = this.findSchema(schemaName);
      if (found && schema !== undefined) searchPath.requireUsage(found, location);
      return found ?? [];
    });
  }

  /** A table, view, index or sequence of this database. */
  findById(id: number): RelationEntry | undefined {
    const entry = this.#member(id);
    return isType(entry) || entry?.kind === 'function' ? undefined : entry;
  }

  findTypeById(id: number): TypeDescriptor | undefined {
    const entry = this.#member(id);
    return isType(entry) ? entry : undefined;
  }

  findDomain(id: number): DomainDescriptor | undefined {
    const entry = this.#member(id);
    return entry?.kind === 'domain' ? entry : undefined;
  }

  #member(id: number): SchemaMember | undefined {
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

  /** The entries that use this relation, type or role; see `mentionedBy`. */
  mentioning<E extends Entry = RelationEntry>(id: number): E[] {
    return this.#entries.labelled(labels.mentions(id));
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

  hasEdited(id: number): boolean {
    return this.dirty && this.#entries.slots.has(id);
  }

  decode(stored: Bytes): Entry {
    return decodeEntry(stored, this.#store.ownTypes);
  }

  /** The ids that the edits since `mark` have come to mention. */
  mentionedSince(mark: number): Set<number> {
    return new Set(
      this.#edits.slice(mark).flatMap(({ id, replaced }) => {
        const entry = this.#entries.get(id);
        const before = new Set(replaced && mentionedBy(replaced));
        return (entry ? mentionedBy(entry) : []).filter((used) => !before.has(used));
      }),
    );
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
    const fields = Object.keys({ ...oldEntry, ...newEntry }) as (keyof TableEntry)[];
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
    if (this.#changeNumber === undefined) return this.rollbackTo(0);
    // The commit may have landed although it failed here, so nothing that it made is freed.
    this.#store.changeLog?.doubt();
    this.#changeNumber = undefined;
    this.#edits.length = 0;
    this.#entries = this.#store.committed;
    this.#basis = 0;
  }

  /** Call when `dirty`, as the last thing before the transaction commits. */
  *prepareCommit(transaction: Transaction): Task<void> {
    const { changeLog } = this.#store;
    if (!changeLog) return;
    this.#changeNumber = yield* changeLog.append(transaction, [...this.#entries.slots.keys()]);
  }

  /** Call from the transaction's `onCommit`, so that whoever gets its locks sees its changes. */
  commit(timestamp: Timestamp): void {
    if (!this.dirty) return;
    if (this.#changeNumber !== undefined) this.#store.changeLog?.appended(this.#changeNumber);
    this.#changeNumber = undefined;
    this.#store.publish(this.#entries.slots, [this.#revision], timestamp);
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
    if (this.dirty) this.#entries.forgetTables();
  }
}
