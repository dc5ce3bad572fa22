import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { newOwnership } from '../access/new-objects.ts';
import {
  type ColumnDescriptor,
  declaredPrimaryKey,
  type TableDescriptor,
  type ViewColumn,
} from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import { Execution } from '../executor/execution.ts';
import type { OpenQuery } from '../session/open-query.ts';
import type { Session } from '../session/session.ts';
import { lockTable } from '../session/table-locks.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import { tableWriter } from '../storage/table-writer.ts';
import { makeColumn, setGenerated, withDefault } from './columns.ts';
import { addConstraint } from './constraints.ts';
import type {
  ColumnDefinition,
  ConstraintDefinition,
  IndexDefinition,
  KeyDefinition,
  TableDefinition,
} from './definitions.ts';
import { addIndex } from './indexes.ts';
import { copyDefinitions } from './like.ts';
import { claimRelationName, creationSchema } from './names.ts';
import { TableChange } from './table-change.ts';

const rowsPerBatch = 1024;

/** Undefined if the table exists and the statement said IF NOT EXISTS. */
export function* createTable(
  session: Session,
  definition: TableDefinition,
): Task<TableDescriptor | undefined> {
  const { name } = definition.name;
  const schemaId = (yield* creationSchema(session, definition.name)).id;
  if (!(yield* claimRelationName(session, schemaId, name, definition.ifNotExists))) return;
  const { ids, keyspaces } = session.server.catalogs;
  const id = yield* ids.allocate();
  yield* lockTable(session, id, LockMode.accessExclusive);

  const ownership = newOwnership(session.catalog, 'table', session.rights.id, schemaId);
  const whole = yield* withCopies(session, definition);
  const bare: ColumnDescriptor[] = [];
  for (const column of whole.columns) {
    if (bare.some((earlier) => earlier.name === column.name)) {
      throw new SqlError('42701', `column "${column.name}" specified more than once`);
    }
    bare.push(
      yield* makeColumn(session, { id, schemaId, name, ...ownership }, bare.length, column),
    );
  }
  // A default may use the sequence of a later column.
  const columns = bare.map((column, i) => withDefault(column, whole.columns[i]));
  // One of the sequences may have been given the table's name.
  yield* claimRelationName(session, schemaId, name);

  const keyspace = yield* keyspaces.allocate();
  session.transaction.createSpan(keyspaceSpan(keyspace));
  session.catalog.put(session.transaction, {
    kind: 'table',
    id,
    schemaId,
    name,
    ...ownership,
    keyspace,
    generation: 0,
    columns,
    checks: [],
    foreignKeys: [],
    onCommit: definition.onCommit,
    parameters: definition.parameters,
  });
  const change = new TableChange(session, session.catalog.table(id));
  setGenerated(
    change,
    new Map(
      whole.columns.flatMap(({ generated }, position) =>
        generated ? [[position, generated] as const] : [],
      ),
    ),
  );
  for (const constraint of inCreationOrder(whole)) {
    if (
      constraint.kind === 'check' &&
      change.table.checks.some((c) => c.name === constraint.name)
    ) {
      throw new SqlError('42710', `check constraint "${constraint.name}" already exists`);
    }
    yield* addConstraint(change, constraint);
  }
  for (const index of whole.indexes) {
    if (index.constraint === 'primary key' && declaredPrimaryKey(change.table))
      throw secondPrimaryKey(name);
    yield* addIndex(change, index);
  }
  change.finishEmpty();
  return change.table;
}

interface WholeDefinition extends TableDefinition {
  readonly columns: readonly ColumnDefinition[];
  readonly indexes: readonly IndexDefinition[];
}

/** Replaces each LIKE with what it copies. */
function* withCopies(session: Session, definition: TableDefinition): Task<WholeDefinition> {
  const columns: ColumnDefinition[] = [];
  const constraints = [...definition.constraints];
  const indexes: IndexDefinition[] = [];
  for (const element of definition.columns) {
    if (!('source' in element)) {
      columns.push(element);
      continue;
    }
    const copied = yield* copyDefinitions(session, element);
    columns.push(...copied.columns);
    constraints.push(...copied.checks);
    indexes.push(...copied.indexes);
  }
  return { ...definition, columns, constraints, indexes };
}

function secondPrimaryKey(table: string, location?: number): SqlError {
  const message = `multiple primary keys for table "${table}" are not allowed`;
  return new SqlError('42P16', message, { location });
}

/** Foreign keys come last, as they may refer to the table's own keys. */
function inCreationOrder(table: WholeDefinition): ConstraintDefinition[] {
  const { constraints } = table;
  return [
    ...constraints.filter(({ kind }) => kind === 'check'),
    ...distinctKeys(table),
    ...constraints.filter(({ kind }) => kind === 'exclusion'),
    ...constraints.filter(({ kind }) => kind === 'foreign key'),
  ].map((constraint) => ({ ...constraint, notValid: false }));
}

/** The primary key first. A key that repeats an earlier one only lends it its name. */
function distinctKeys(table: WholeDefinition): KeyDefinition[] {
  const written = table.constraints.filter(
    (constraint) => constraint.kind === 'primary key' || constraint.kind === 'unique',
  ) as KeyDefinition[];
  const primary = written.filter(({ kind }) => kind === 'primary key');
  if (primary.length > 1) throw secondPrimaryKey(table.name.name, primary[1].location);
  const keys = new Map<string, KeyDefinition>();
  for (const key of [...primary, ...written]) {
    const { columns, location } = key;
    if (key.usingIndex !== undefined) {
      throw new SqlError('0A000', 'cannot use an existing index in CREATE TABLE', { location });
    }
    const missing = columns.find((column) => !table.columns.some(({ name }) => name === column));
    if (missing !== undefined) {
      throw new SqlError('42703', `column "${missing}" named in key does not exist`, { location });
    }
    const identity = JSON.stringify([columns, key.included, key.nullsEqual, key.deferral]);
    const earlier = keys.get(identity) ?? key;
    keys.set(identity, { ...earlier, name: earlier.name ?? key.name });
  }
  return [...keys.values()];
}

export interface TableFromQuery extends Pick<TableDefinition, 'name' | 'ifNotExists' | 'onCommit'> {
  readonly columnNames: readonly string[];
  /** For WITH NO DATA the query is only bound, and so has nothing but its columns. */
  open(): Task<OpenQuery | Pick<OpenQuery, 'columns'>>;
}

/** Gives the command tag. */
export function* createTableAs(session: Session, definition: TableFromQuery): Task<string> {
  const { name, ifNotExists, columnNames, onCommit } = definition;
  const schema = yield* creationSchema(session, name);
  if (!(yield* claimRelationName(session, schema.id, name.name, ifNotExists))) {
    return 'CREATE TABLE AS';
  }
  const source = yield* definition.open();
  const columns = namedColumns(source.columns, columnNames);
  const table = yield* createTable(session, {
    name,
    ifNotExists,
    onCommit,
    columns,
    constraints: [],
  });
  if (!table || !('next' in source)) return 'CREATE TABLE AS';
  return `SELECT ${yield* fill(session, table, source)}`;
}

/** A table's columns for those of a query. */
export function namedColumns(
  own: readonly ViewColumn[],
  names: readonly string[],
): ColumnDefinition[] {
  if (names.length > own.length)
    throw new SqlError('42601', 'too many column names were specified');
  return own.map(({ name, type, modifier, collation }, at) => ({
    name: names[at] ?? name,
    type,
    modifier,
    collation,
    notNull: false,
  }));
}

/** Gives the number of rows. */
export function* fill(session: Session, table: TableDescriptor, source: OpenQuery): Task<number> {
  const execution = new Execution(session, session.transaction, []);
  const writer = tableWriter(session.catalog, table);
  let count = 0;
  for (;;) {
    const rows = yield* source.next(rowsPerBatch);
    if (rows.length === 0) break;
    yield* writer.batches.insert(execution, rows, true);
    count += rows.length;
    const pause = execution.pause();
    if (pause) yield pause;
  }
  yield* execution.finish();
  yield* source.finish();
  return count;
}
