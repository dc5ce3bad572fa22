import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { nounOf } from '../access/checks.ts';
import { referencedColumns } from '../binder/expression-tools.ts';
import { mentionedBy, mentionedByColumn, mentionedIn } from '../catalog/dependencies.ts';
import {
  allIndexes,
  type DomainDescriptor,
  type ForeignKeyDescriptor,
  type FunctionDescriptor,
  type IndexDescriptor,
  isType,
  keyspacesOf,
  type SchemaDescriptor,
  type SequenceDescriptor,
  type TableDescriptor,
  type TypeDescriptor,
  type ViewUse,
  withIndexes,
} from '../catalog/descriptors.ts';
import {
  asView,
  type Entry,
  indexEntries,
  type RelationEntry,
  type SchemaMember,
} from '../catalog/entries.ts';
import { ownTypeIdOf } from '../catalog/own-types.ts';
import { usageLock } from '../catalog/object-locks.ts';
import { RelationNames } from '../catalog/relation-names.ts';
import { TypeNames } from '../catalog/type-names.ts';
import { SqlError, unsupported } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { lockObject, lockTable } from '../session/table-locks.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import { functionSignature } from '../user-functions/signature.ts';
import type { Constraint } from './constraints.ts';
import { DropReport } from './drop-report.ts';
import { indexUses } from './indexes.ts';
import { TableChange, updateTable, withColumn } from './table-change.ts';

/** A part of a table that has to go. */
interface Part {
  readonly tableId: number;
  remove(table: TableDescriptor): TableDescriptor;
}

/**
 * Gathers and locks all that a DROP takes with it, and then removes it. The `add` methods take what
 * the statement names, which the caller has locked in ACCESS EXCLUSIVE mode. Nothing can come to
 * depend on an object that is so locked, but a dependent may go while its own lock is awaited, so
 * each is read again after that.
 */
export class Demolition {
  readonly #session: Session;
  readonly #report = new DropReport();
  readonly #doomed = new Map<number, Entry>();
  readonly #parts: Part[] = [];
  readonly #domainChecks: { id: number; name: string }[] = [];
  /** By composite type, a field that has to go, which it can only do with the whole type. */
  readonly #fields = new Map<number, string>();

  constructor(session: Session) {
    this.#session = session;
  }

  *addSchema(schema: SchemaDescriptor): Task<void> {
    const description = `schema ${schema.name}`;
    this.#report.target(description);
    yield* this.addMembers(this.#session.catalog.children(schema.id), description);
    this.#doomed.set(schema.id, schema);
  }

  /** These are locked here. Indexes and owned sequences go with their tables. */
  *addMembers(members: readonly SchemaMember[], dependsOn = ''): Task<void> {
    const { catalog } = this.#session;
    for (const { id, kind, schemaId } of members) {
      if (kind === 'index') continue;
      if (isType({ kind }) || kind === 'function')
        yield* lockObject(this.#session, usageLock(id), LockMode.accessExclusive);
      else yield* this.#lock(id);
      const entry = catalog.findById(id) ?? catalog.findTypeById(id) ?? catalog.findFunction(id);
      if (entry?.schemaId !== schemaId || (entry.kind === 'sequence' && entry.owner)) continue;
      this.#report.dependent({ description: this.#describe(entry), dependsOn });
      yield* this.#whole(entry);
    }
  }

  *addRelation(entry: RelationEntry): Task<void> {
    const description = this.#describe(entry);
    const keeper = this.#keeperOf(entry);
    if (keeper) {
      throw new SqlError('2BP01', `cannot drop ${description} because ${keeper} requires it`, {
        hint: `You can drop ${keeper} instead.`,
      });
    }
    this.#report.target(description);
    yield* this.#whole(entry);
  }

  *addObject(object: TypeDescriptor | FunctionDescriptor): Task<void> {
    this.#report.target(this.#describe(object));
    yield* this.#whole(object);
  }

  *addConstraint(table: TableDescriptor, constraint: Constraint): Task<void> {
    this.#report.target(this.#describeConstraint(table.id, constraint.name));
    if ('keys' in constraint) yield* this.#index(table.id, constraint);
    else if ('parentId' in constraint) yield* this.#ownForeignKey(constraint);
    else this.#removeConstraint(table.id, constraint.name);
  }

  *addColumn(table: TableDescriptor, position: number): Task<void> {
    this.#report.target(this.#describeColumn(table.id, position));
    yield* this.#column(table, position);
  }

  /** `alteredId` is the table whose rows the caller will see to. */
  *carryOut(cascade: boolean, alteredId?: number): Task<void> {
    for (const [id, field] of cascade ? this.#fields : [])
      if (!this.#doomed.has(id)) throw unsupported(`dropping ${field}`);
    this.#report.deliver(this.#session, cascade, (id) => this.#doomed.has(id));
    yield* this.remove(alteredId);
  }

  *remove(alteredId?: number): Task<void> {
    const session = this.#session;
    const changes = new Map<number, TableChange>();
    for (const { tableId, remove } of this.#parts) {
      if (this.#doomed.has(tableId)) continue;
      if (tableId !== alteredId && !changes.has(tableId)) {
        changes.set(tableId, new TableChange(session, session.catalog.table(tableId)));
      }
      updateTable(session, tableId, remove);
    }
    for (const { id, name } of this.#domainChecks) {
      const domain = session.catalog.findDomain(id) as DomainDescriptor;
      session.catalog.put(session.transaction, {
        ...domain,
        checks: domain.checks.filter((check) => check.name !== name),
      });
    }
    for (const entry of this.#doomed.values()) removeEntry(session, entry);
    // A table that has lost a column of its primary key needs its rows moved.
    for (const change of changes.values()) if (change.isRekeyed) yield* change.finish();
  }

  *#whole(entry: SchemaMember): Task<void> {
    if (this.#doomed.has(entry.id)) return;
    if (entry.kind === 'index') return yield* this.#index(entry.tableId, entry);
    const description = this.#describe(entry);
    this.#doomed.set(entry.id, entry);
    if (entry.kind === 'table' || entry.kind === 'view') {
      this.#session.checkNotInUse(entry, `DROP ${nounOf(entry).toUpperCase()}`);
    } else {
      yield* lockObject(this.#session, usageLock(entry.id), LockMode.accessExclusive);
      yield* this.#domainsUsing(entry.id, description);
      this.#fieldsUsing(entry.id, description);
      yield* this.#tablePartsUsing(entry.id, description);
    }
    if (entry.kind === 'table') {
      yield* this.#ownedSequences(entry.id);
      yield* this.#referrers(entry.id, description, () => true);
      for (const key of entry.foreignKeys) yield* this.#lock(key.parentId);
    }
    yield* this.#viewsUsing(entry.id, description);
    yield* this.#functionsUsing(entry.id, description, () => true);
  }

  *#column(table: TableDescriptor, position: number): Task<void> {
    const tableId = table.id;
    const description = this.#describeColumn(tableId, position);
    this.#report.implied(`default value for ${description}`);
    for (const [other, { generated }] of table.columns.entries()) {
      if (!generated || !referencedColumns(generated).has(position)) continue;
      const dependent = this.#describeColumn(tableId, other);
      this.#report.dependent({ description: dependent, dependsOn: description, tableId });
      yield* this.#column(table, other);
    }
    yield* this.#referrers(tableId, description, (key) => key.parentColumns.includes(position));
    yield* this.#viewsUsing(tableId, description, (use) => use.columns.includes(position));
    for (const key of table.foreignKeys) {
      if (key.columns.includes(position)) yield* this.#ownForeignKey(key);
    }
    for (const index of allIndexes(table)) {
      if (!indexUses(index, position)) continue;
      this.#report.implied(`index ${this.#name(index.id)}`);
      yield* this.#index(tableId, index);
    }
    for (const { name, condition } of table.checks) {
      if (!referencedColumns(condition).has(position)) continue;
      this.#report.implied(this.#describeConstraint(tableId, name));
      this.#removeConstraint(tableId, name);
    }
    yield* this.#ownedSequences(tableId, position);
    this.#parts.push({ tableId, remove: (present) => withoutColumn(present, position) });
  }

  *#index(tableId: number, index: IndexDescriptor): Task<void> {
    const description = `index ${this.#name(index.id)}`;
    yield* this.#referrers(tableId, description, (key) => key.parentIndexId === index.id);
    yield* this.#viewsUsing(index.id, this.#describeConstraint(tableId, index.name));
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
    for (const sequence of owned()) yield* this.#whole(sequence);
  }

  *#viewsUsing(
    usedId: number,
    dependsOn: string,
    affected: (use: ViewUse) => boolean = () => true,
  ): Task<void> {
    const { catalog } = this.#session;
    yield* this.#functionsUsing(usedId, dependsOn, ({ uses }) =>
      uses.some((use) => use.id === usedId && affected(use)),
    );
    const isAffected = (entry: RelationEntry | undefined): entry is RelationEntry =>
      asView(entry)?.uses.some((use) => use.id === usedId && affected(use)) === true;
    for (const { id } of catalog.mentioning(usedId).filter(isAffected)) {
      yield* this.#lock(id);
      const view = catalog.findById(id);
      if (!isAffected(view)) continue;
      this.#report.dependent({ description: this.#describe(view), dependsOn });
      yield* this.#whole(view);
    }
  }

  *#functionsUsing(
    usedId: number,
    dependsOn: string,
    affected: (own: FunctionDescriptor) => boolean,
  ): Task<void> {
    const users = (): FunctionDescriptor[] =>
      this.#session.catalog
        .mentioning<SchemaMember>(usedId)
        .filter((user) => user.kind === 'function')
        .filter(affected);
    for (const { id } of users())
      yield* lockObject(this.#session, usageLock(id), LockMode.accessExclusive);
    for (const own of users()) {
      this.#report.dependent({ description: this.#describe(own), dependsOn });
      yield* this.#whole(own);
    }
  }

  *#domainsUsing(usedId: number, dependsOn: string): Task<void> {
    const users = (): DomainDescriptor[] =>
      this.#session.catalog
        .mentioning<SchemaMember>(usedId)
        .filter((user) => user.kind === 'domain');
    for (const { id } of users())
      yield* lockObject(this.#session, usageLock(id), LockMode.accessExclusive);
    for (const domain of users()) {
      if (!mentionedBy({ ...domain, checks: [] }).includes(usedId)) {
        for (const check of domain.checks.filter(({ condition }) =>
          mentionedIn(condition).includes(usedId),
        )) {
          this.#report.dependent({
            description: `constraint ${check.name}`,
            dependsOn,
            tableId: domain.id,
          });
          this.#domainChecks.push({ id: domain.id, name: check.name });
        }
        continue;
      }
      this.#report.dependent({ description: this.#describe(domain), dependsOn });
      yield* this.#whole(domain);
    }
  }

  #fieldsUsing(usedId: number, dependsOn: string): void {
    for (const user of this.#session.catalog.mentioning<SchemaMember>(usedId)) {
      if (user.kind !== 'composite') continue;
      for (const { name, type } of user.fields) {
        if (ownTypeIdOf(type) !== usedId) continue;
        const description = `column ${name} of composite ${this.#describe(user)}`;
        this.#report.dependent({
          description,
          dependsOn: dependsOn + (type.element ? '[]' : ''),
          tableId: user.id,
        });
        this.#fields.set(user.id, description);
      }
    }
  }

  /** The columns, defaults, checks and indexes that use a sequence or a type. */
  *#tablePartsUsing(usedId: number, dependsOn: string): Task<void> {
    const { catalog } = this.#session;
    const tableIdOf = (entry: RelationEntry): number =>
      entry.kind === 'index' ? entry.tableId : entry.id;
    const users = (): RelationEntry[] =>
      catalog
        .mentioning(usedId)
        .filter((entry) => entry.kind === 'table' || entry.kind === 'index')
        .filter((entry) => !asView(entry));
    for (const entry of users()) yield* this.#lock(tableIdOf(entry));
    for (const entry of users()) {
      const tableId = tableIdOf(entry);
      const report = (description: string, suffix = ''): void =>
        this.#report.dependent({ description, dependsOn: dependsOn + suffix, tableId });
      if (entry.kind === 'index') {
        report(this.#describe(entry));
        yield* this.#index(tableId, entry);
        continue;
      }
      const table = catalog.table(tableId);
      for (const [position, column] of table.columns.entries()) {
        if (mentionedByColumn(column).includes(usedId)) {
          const isArray = column.type.element && ownTypeIdOf(column.type) === usedId;
          report(this.#describeColumn(tableId, position), isArray ? '[]' : '');
          yield* this.#column(table, position);
        } else if (mentionedIn(column.default).includes(usedId)) {
          report(`default value for ${this.#describeColumn(tableId, position)}`);
          const remove: Part['remove'] = (present) =>
            withColumn(present, position, { default: undefined });
          this.#parts.push({ tableId, remove });
        }
      }
      for (const { name, condition } of table.checks) {
        if (!mentionedIn(condition).includes(usedId)) continue;
        report(this.#describeConstraint(tableId, name));
        this.#removeConstraint(tableId, name);
      }
    }
  }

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
      const description = this.#describeConstraint(tableId, name);
      this.#report.dependent({ description, dependsOn, tableId });
      this.#removeConstraint(tableId, name);
    }
  }

  *#ownForeignKey({ tableId, parentId, name }: ForeignKeyDescriptor): Task<void> {
    yield* this.#lock(parentId);
    this.#session.checkNotInUse(this.#session.catalog.table(parentId), 'ALTER TABLE');
    this.#report.implied(this.#describeConstraint(tableId, name));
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

  *#lock(id: number): Task<void> {
    yield* lockTable(this.#session, id, LockMode.accessExclusive);
  }

  #name(id: number): string {
    return new RelationNames(this.#session).nameOf(id);
  }

  #describe(entry: SchemaMember): string {
    const { id } = entry;
    if (entry.kind === 'function') return `function ${functionSignature(this.#session, entry)}`;
    return `${nounOf(entry)} ${isType(entry) ? new TypeNames(this.#session).nameOf(id) : this.#name(id)}`;
  }

  #describeConstraint(tableId: number, name: string): string {
    return `constraint ${name} on table ${this.#name(tableId)}`;
  }

  #describeColumn(tableId: number, position: number): string {
    const { name } = this.#session.catalog.table(tableId).columns[position];
    return `column ${name} of table ${this.#name(tableId)}`;
  }
}

function withoutColumn(table: TableDescriptor, position: number): TableDescriptor {
  const { type, modifier } = table.columns[position];
  const name = `........pg.dropped.${position + 1}........`;
  const remains = { name, type, modifier, dropped: true, notNull: false, missing: null };
  return { ...table, columns: table.columns.with(position, remains) };
}

/** Removes an entry, and a table's indexes and rows with it, whatever depends on them. */
export function removeEntry(
  { catalog, transaction }: Pick<Session, 'catalog' | 'transaction'>,
  entry: Entry,
): void {
  if (entry.kind === 'table') {
    const table = catalog.table(entry.id);
    for (const keyspace of keyspacesOf(table)) transaction.dropSpan(keyspaceSpan(keyspace));
    for (const index of indexEntries(table)) catalog.remove(transaction, index);
  }
  catalog.remove(transaction, entry);
}
