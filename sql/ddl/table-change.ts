import type { Task } from '../../txn/task.ts';
import type { Expression } from '../binder/expression.ts';
import {
  allIndexes,
  type CheckDescriptor,
  type ColumnDescriptor,
  type ForeignKeyDescriptor,
  type IndexDescriptor,
  keyspacesOf,
  type TableDescriptor,
  withIndexes,
} from '../catalog/descriptors.ts';
import { concurrentChange } from '../catalog/history.ts';
import { compileTableExpression } from '../executor/compile-expression.ts';
import { Execution } from '../executor/execution.ts';
import type { Session } from '../session/session.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import { buildIndex, rewriteTable, validateForeignKey, verifyRows } from '../storage/rebuild.ts';
import { scanPages } from '../storage/scan.ts';
import type { Row, Value } from '../types/type.ts';
import { requireComparableColumns } from './foreign-keys.ts';

/**
 * One statement's changes to one table. Each step edits the catalog at once and notes what the
 * stored rows need; `finish` then does all of that in as few passes over them as it can.
 */
export class TableChange {
  readonly session: Session;
  /** The table as its rows are stored. */
  readonly before: TableDescriptor;
  /** Columns whose values are computed anew from the stored row, by position. */
  readonly transforms = new Map<number, Expression>();
  readonly newIndexIds = new Set<number>();
  readonly checksToVerify = new Set<string>();
  readonly foreignKeysToVerify: ForeignKeyDescriptor[] = [];

  constructor(session: Session, before: TableDescriptor) {
    this.session = session;
    this.before = before;
  }

  get table(): TableDescriptor {
    return this.session.catalog.table(this.before.id);
  }

  get isRekeyed(): boolean {
    return this.table.primaryKey?.id !== this.before.primaryKey?.id;
  }

  update(change: (table: TableDescriptor) => TableDescriptor): void {
    updateTable(this.session, this.before.id, change);
  }

  updateColumn(position: number, fields: Partial<ColumnDescriptor>): void {
    this.update((table) => withColumn(table, position, fields));
  }

  /** For a table that was created by this statement, and so has no rows. */
  finishEmpty(): void {
    for (const index of this.table.indexes) this.#createSpan(index);
  }

  *finish(): Task<void> {
    for (const key of this.foreignKeysToVerify) requireComparableColumns(this.session, key);
    const execution = new Execution(this.session, this.session.transaction, []);
    const rewrites = this.isRekeyed || this.transforms.size > 0;
    if (rewrites || this.newIndexIds.size > 0) execution.unfinishedTableId = this.before.id;
    yield* rewrites ? this.#rewrite(execution) : this.#extend(execution);
    for (const key of this.foreignKeysToVerify) {
      if (!key.notValid) yield* validateForeignKey(execution, key);
    }
    yield* execution.finish();
  }

  *#extend(execution: Execution): Task<void> {
    const { table, before } = this;
    const checks = this.#unverifiedChecks();
    const newlyNotNull = table.columns.some(
      ({ notNull, missing }, position) =>
        notNull && !(before.columns[position]?.notNull ?? missing !== null),
    );
    if (newlyNotNull || checks.length > 0) yield* verifyRows(execution, { ...table, checks });
    for (const index of table.indexes) {
      if (!this.newIndexIds.has(index.id)) continue;
      this.#createSpan(index);
      if (!index.building) yield* buildIndex(execution, table, index);
    }
  }

  *#rewrite(execution: Execution): Task<void> {
    const { session, before } = this;
    const estimates = session.catalog.statistics(before.id);
    const transform = this.transforms.size > 0 ? this.#transform(execution) : undefined;
    if (!transform && session.transaction.isolation !== 'read committed') {
      yield* requireSnapshotIsCurrent(execution, before);
    }
    const table = yield* moveToNewStorage(session, before, transform !== undefined);
    const checks = this.#unverifiedChecks();
    yield* rewriteTable(execution, before, { ...table, checks }, transform);
    if (estimates) yield* session.server.catalogs.statistics.set(table.keyspace, estimates);
  }

  #transform(execution: Execution): (row: Row) => Task<Row> {
    const { columns } = this.table;
    const computed = [...this.transforms].map(([position, expression]) => ({
      position,
      compute: evaluator(execution, expression),
    }));
    return function* (stored) {
      const row = columns.map(({ dropped, missing }, position) =>
        dropped || position >= stored.length ? missing : stored[position],
      );
      for (const { position, compute } of computed) row[position] = yield* compute(stored);
      return row;
    };
  }

  #unverifiedChecks(): CheckDescriptor[] {
    return this.table.checks.filter(({ name }) => this.checksToVerify.has(name));
  }

  #createSpan(index: IndexDescriptor): void {
    this.session.transaction.createSpan(keyspaceSpan(index.keyspace));
  }
}

/**
 * A rewrite copies the newest rows, and its transaction sees them from then on. PostgreSQL allows
 * that where it rewrites too, but a change of primary key must leave the snapshot as it is.
 */
function* requireSnapshotIsCurrent(execution: Execution, table: TableDescriptor): Task<void> {
  const { session, snapshot, transaction } = execution;
  const committedAt = session.catalog.storageCommittedAt(table);
  if (committedAt === Infinity) return;
  if (committedAt > snapshot.timestamp) throw concurrentChange(table.name);
  const span = keyspaceSpan(table.keyspace);
  for (const [one, other] of [
    [snapshot, transaction.latest],
    [transaction.latest, snapshot],
  ]) {
    yield* scanPages(execution, one, span, function* (keys, values) {
      for (const [i, key] of keys.entries()) {
        if ((yield* other.get(key)) !== values[i]) throw concurrentChange(table.name);
      }
    });
  }
}

export function updateTable(
  session: Session,
  id: number,
  change: (table: TableDescriptor) => TableDescriptor,
): TableDescriptor {
  return session.catalog.updateTable(session.transaction, id, change);
}

export function withColumn(
  table: TableDescriptor,
  position: number,
  fields: Partial<ColumnDescriptor>,
): TableDescriptor {
  const columns = table.columns.with(position, { ...table.columns[position], ...fields });
  return { ...table, columns };
}

export function withIndex(
  table: TableDescriptor,
  id: number,
  fields: Partial<IndexDescriptor>,
): TableDescriptor {
  const changed = (index: IndexDescriptor): IndexDescriptor =>
    index.id === id ? { ...index, ...fields } : index;
  return withIndexes(table, allIndexes(table).map(changed));
}

/** Changes the check or foreign key of this name. */
export function withConstraint(
  table: TableDescriptor,
  name: string,
  fields: Partial<ForeignKeyDescriptor & CheckDescriptor>,
): TableDescriptor {
  const changed = <T extends { name: string }>(constraint: T): T =>
    constraint.name === name ? { ...constraint, ...fields } : constraint;
  return {
    ...table,
    checks: inFiringOrder(table.checks.map(changed)),
    foreignKeys: table.foreignKeys.map(changed),
  };
}

/** PostgreSQL reports the first violated check by name. */
export function inFiringOrder(checks: readonly CheckDescriptor[]): CheckDescriptor[] {
  return checks.toSorted((left, right) => (left.name < right.name ? -1 : 1));
}

/**
 * Gives the table and its indexes empty keyspaces. The ones that `stored` used remain readable until
 * the transaction commits. The caller holds an ACCESS EXCLUSIVE lock.
 */
export function* moveToNewStorage(
  session: Session,
  stored: TableDescriptor,
  valuesChange: boolean,
): Task<TableDescriptor> {
  const { keyspaces } = session.server.catalogs;
  const table = session.catalog.table(stored.id);
  const keyspace = yield* keyspaces.allocate();
  const indexes: IndexDescriptor[] = table.primaryKey ? [{ ...table.primaryKey, keyspace }] : [];
  for (const index of table.indexes) {
    indexes.push({ ...index, keyspace: yield* keyspaces.allocate() });
  }
  const generation = table.generation + (valuesChange ? 1 : 0);
  const moved = withIndexes({ ...table, keyspace, generation }, indexes);

  // An index that this statement dropped has already given up its span.
  const remaining = stored.indexes.filter((old) => indexes.some(({ id }) => id === old.id));
  for (const old of keyspacesOf({ ...stored, indexes: remaining })) {
    session.transaction.dropSpan(keyspaceSpan(old));
  }
  for (const fresh of keyspacesOf(moved)) session.transaction.createSpan(keyspaceSpan(fresh));
  return updateTable(session, table.id, () => moved);
}

export function evaluator(execution: Execution, expression: Expression): (row: Row) => Task<Value> {
  const compiled = compileTableExpression(expression);
  return function* (row) {
    if (compiled.suspends) return yield* compiled.evaluate(row, execution);
    return compiled.evaluate(row, execution);
  };
}
