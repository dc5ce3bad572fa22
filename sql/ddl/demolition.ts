import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { referencedColumns } from '../binder/expression-tools.ts';
import {
  allIndexes,
  type ForeignKeyDescriptor,
  type IndexDescriptor,
  keyspacesOf,
  type SchemaDescriptor,
  type SequenceDescriptor,
  type TableDescriptor,
  withIndexes,
} from '../catalog/descriptors.ts';
import { type Entry, indexEntries, type RelationEntry } from '../catalog/entries.ts';
import { relationsNamedIn } from '../catalog/regclass.ts';
import { RelationNames } from '../catalog/relation-names.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockTable } from '../session/table-locks.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import type { Constraint } from './constraints.ts';
import { indexUses } from './indexes.ts';
import { notice } from './lookup.ts';
import { updateTable, withColumn } from './table-change.ts';

const dependentsListedMax = 100;

/** A part of a table that has to go. */
interface Part {
  readonly tableId: number;
  remove(table: TableDescriptor): TableDescriptor;
}

/** Something that goes only with CASCADE. */
interface Dependent {
  readonly description: string;
  readonly dependsOn: string;
  /** For a part of a table: it is no obstacle if the table goes anyway. */
  readonly tableId?: number;
}

/**
 * Gathers and locks all that a DROP takes with it, and then removes it. The `add` methods take what
 * the statement names, which the caller has locked in ACCESS EXCLUSIVE mode.
 */
export class Demolition {
  readonly #session: Session;
  readonly #targets = new Set<string>();
  readonly #doomed = new Map<number, Entry>();
  readonly #parts: Part[] = [];
  readonly #dependents = new Map<string, Dependent & { readonly target: number }>();
  /** Descriptions of what goes without CASCADE, even if it also depends on something else. */
  readonly #implied = new Set<string>();

  constructor(session: Session) {
    this.#session = session;
  }

  *addSchema(schema: SchemaDescriptor): Task<void> {
    const { catalog } = this.#session;
    const dependsOn = `schema ${schema.name}`;
    this.#targets.add(dependsOn);
    for (const { id, kind } of catalog.children<RelationEntry>(schema.id)) {
      if (kind === 'index') continue;
      yield* this.#lock(id);
      const entry = catalog.findById(id);
      if (entry?.schemaId !== schema.id || (entry.kind === 'sequence' && entry.owner)) continue;
      this.#depend({ description: this.#describe(entry), dependsOn });
      yield* this.#relation(entry);
    }
    this.#doomed.set(schema.id, schema);
  }

  *addRelation(entry: RelationEntry): Task<void> {
    const description = this.#describe(entry);
    const keeper = this.#keeperOf(entry);
    if (keeper) {
      throw new SqlError('2BP01', `cannot drop ${description} because ${keeper} requires it`, {
        hint: `You can drop ${keeper} instead.`,
      });
    }
    this.#targets.add(description);
    yield* this.#relation(entry);
  }

  *addConstraint(table: TableDescriptor, constraint: Constraint): Task<void> {
    this.#targets.add(this.#describeConstraint(table.id, constraint.name));
    if ('keys' in constraint) yield* this.#index(table.id, constraint);
    else if ('parentId' in constraint) yield* this.#ownForeignKey(constraint);
    else this.#removeConstraint(table.id, constraint.name);
  }

  *addColumn(table: TableDescriptor, position: number): Task<void> {
    const description = this.#describeColumn(table.id, position);
    this.#targets.add(description);
    this.#implied.add(`default value for ${description}`);
    yield* this.#referrers(table.id, description, (key) => key.parentColumns.includes(position));
    for (const key of table.foreignKeys) {
      if (key.columns.includes(position)) yield* this.#ownForeignKey(key);
    }
    for (const index of allIndexes(table)) {
      if (indexUses(index, position)) yield* this.#index(table.id, index);
    }
    for (const { name, condition } of table.checks) {
      if (referencedColumns(condition).has(position)) this.#removeConstraint(table.id, name);
    }
    yield* this.#ownedSequences(table.id, position);
    const remove = (present: TableDescriptor): TableDescriptor =>
      withColumn(present, position, {
        name: `........pg.dropped.${position + 1}........`,
        dropped: true,
        notNull: false,
        default: undefined,
        identity: undefined,
        missing: null,
      });
    this.#parts.push({ tableId: table.id, remove });
  }

  carryOut(cascade: boolean): void {
    this.#report(cascade);
    const session = this.#session;
    for (const { tableId, remove } of this.#parts) {
      if (!this.#doomed.has(tableId)) updateTable(session, tableId, remove);
    }
    for (const entry of this.#doomed.values()) removeEntry(session, entry);
  }

  *#relation(entry: RelationEntry): Task<void> {
    if (this.#doomed.has(entry.id)) return;
    if (entry.kind === 'index') return yield* this.#index(entry.tableId, entry);
    this.#doomed.set(entry.id, entry);
    if (entry.kind === 'sequence') return yield* this.#defaultsUsing(entry);
    this.#session.checkNotInUse(entry, 'DROP TABLE');
    yield* this.#ownedSequences(entry.id);
    yield* this.#referrers(entry.id, this.#describe(entry), () => true);
    for (const key of entry.foreignKeys) yield* this.#lock(key.parentId);
  }

  *#index(tableId: number, index: IndexDescriptor): Task<void> {
    const description = `index ${this.#name(index.id)}`;
    yield* this.#referrers(tableId, description, (key) => key.parentIndexId === index.id);
    const remove = (table: TableDescriptor): TableDescriptor => {
      if (table.indexes.some(({ id }) => id === index.id)) {
        this.#session.transaction.dropSpan(keyspaceSpan(index.keyspace));
      }
      const others = allIndexes(table).filter(({ id }) => id !== index.id);
      return withIndexes(table, others);
    };
    this.#parts.push({ tableId, remove });
  }

  *#ownedSequences(tableId: number, position?: number): Task<void> {
    const owned = (): SequenceDescriptor[] =>
      this.#session.catalog
        .sequencesOwnedBy(tableId)
        .filter(({ owner }) => position === undefined || owner?.column === position);
    for (const { id } of owned()) yield* this.#lock(id);
    for (const sequence of owned()) yield* this.#relation(sequence);
  }

  *#defaultsUsing(sequence: SequenceDescriptor): Task<void> {
    const { catalog } = this.#session;
    for (const { id: tableId } of catalog.tablesMentioning(sequence.id)) {
      yield* this.#lock(tableId);
      catalog.findTable(tableId)?.columns.forEach((column, position) => {
        if (!column.default || !relationsNamedIn(column.default).includes(sequence.id)) return;
        const description = `default value for ${this.#describeColumn(tableId, position)}`;
        this.#depend({ description, dependsOn: this.#describe(sequence), tableId });
        const remove = (table: TableDescriptor): TableDescriptor =>
          withColumn(table, position, { default: undefined });
        this.#parts.push({ tableId, remove });
      });
    }
  }

  /** Read again after the waits: a key may have been dropped, but none can have been added. */
  *#referrers(
    parentId: number,
    dependsOn: string,
    affected: (key: ForeignKeyDescriptor) => boolean,
  ): Task<void> {
    const { catalog } = this.#session;
    for (const key of catalog.referencesTo(parentId).filter(affected)) {
      yield* this.#lock(key.tableId);
    }
    for (const { tableId, name } of catalog.referencesTo(parentId).filter(affected)) {
      this.#depend({ description: this.#describeConstraint(tableId, name), dependsOn, tableId });
      this.#removeConstraint(tableId, name);
    }
  }

  *#ownForeignKey({ tableId, parentId, name }: ForeignKeyDescriptor): Task<void> {
    yield* this.#lock(parentId);
    this.#session.checkNotInUse(this.#session.catalog.table(parentId), 'ALTER TABLE');
    this.#implied.add(this.#describeConstraint(tableId, name));
    this.#removeConstraint(tableId, name);
  }

  #removeConstraint(tableId: number, name: string): void {
    const remove = (table: TableDescriptor): TableDescriptor => ({
      ...table,
      checks: table.checks.filter((check) => check.name !== name),
      foreignKeys: table.foreignKeys.filter((key) => key.name !== name),
    });
    this.#parts.push({ tableId, remove });
  }

  #depend(dependent: Dependent): void {
    const { description } = dependent;
    if (this.#dependents.has(description)) return;
    this.#dependents.set(description, { ...dependent, target: this.#targets.size });
  }

  #report(cascade: boolean): void {
    const dependents = [...this.#dependents.values()].filter(
      ({ description, tableId }) =>
        !this.#implied.has(description) && (tableId === undefined || !this.#doomed.has(tableId)),
    );
    if (dependents.length === 0) return;
    // PostgreSQL lists those of the last target first.
    dependents.sort((left, right) => right.target - left.target);
    if (!cascade) {
      const message =
        this.#targets.size === 1
          ? `cannot drop ${[...this.#targets][0]} because other objects depend on it`
          : 'cannot drop desired object(s) because other objects depend on them';
      throw new SqlError('2BP01', message, {
        detail: list(dependents.map((one) => `${one.description} depends on ${one.dependsOn}`)),
        hint: 'Use DROP ... CASCADE to drop the dependent objects too.',
      });
    }
    const lines = dependents.map(({ description }) => `drop cascades to ${description}`);
    if (lines.length === 1) notice(this.#session, lines[0]);
    else
      notice(this.#session, `drop cascades to ${lines.length} other objects`, '00000', list(lines));
  }

  /** The constraint or identity column that an index or sequence exists for. */
  #keeperOf(entry: RelationEntry): string | undefined {
    if (entry.kind === 'index' && entry.constraint) {
      return this.#describeConstraint(entry.tableId, entry.name);
    }
    if (entry.kind !== 'sequence' || !entry.owner) return undefined;
    const { tableId, column } = entry.owner;
    const { identity } = this.#session.catalog.table(tableId).columns[column];
    return identity && this.#describeColumn(tableId, column);
  }

  #lock(id: number): Task<boolean> {
    return lockTable(this.#session, id, LockMode.accessExclusive);
  }

  #name(id: number): string {
    return new RelationNames(this.#session).nameOf(id);
  }

  #describe(entry: RelationEntry): string {
    return `${entry.kind} ${this.#name(entry.id)}`;
  }

  #describeConstraint(tableId: number, name: string): string {
    return `constraint ${name} on table ${this.#name(tableId)}`;
  }

  #describeColumn(tableId: number, position: number): string {
    const { name } = this.#session.catalog.table(tableId).columns[position];
    return `column ${name} of table ${this.#name(tableId)}`;
  }
}

/** Removes an entry, and a table's indexes and rows with it, whatever depends on them. */
export function removeEntry({ catalog, transaction }: Session, entry: Entry): void {
  if (entry.kind === 'table') {
    const table = catalog.table(entry.id);
    for (const keyspace of keyspacesOf(table)) transaction.dropSpan(keyspaceSpan(keyspace));
    for (const index of indexEntries(table)) catalog.remove(transaction, index);
  }
  catalog.remove(transaction, entry);
}

function list(lines: readonly string[]): string {
  const more = lines.length - dependentsListedMax;
  const rest = more > 0 ? [`and ${more} other ${more === 1 ? 'object' : 'objects'}`] : [];
  return [...lines.slice(0, dependentsListedMax), ...rest].join('\n');
}
