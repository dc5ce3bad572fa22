import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { assign } from '../binder/coerce.ts';
import type { Expression } from '../binder/expression.ts';
import {
  constant,
  isImmutable,
  isVolatile,
  referencedColumns,
} from '../binder/expression-tools.ts';
import {
  type ColumnDescriptor,
  declaredPrimaryKey,
  type SequenceDescriptor,
  type TableDescriptor,
} from '../catalog/descriptors.ts';
import { columnDefault } from '../catalog/domains.ts';
import { nextValueCall } from '../catalog/functions.ts';
import { relationsNamedIn } from '../catalog/regclass.ts';
import { SqlError } from '../errors.ts';
import { Execution } from '../executor/execution.ts';
import type { Session } from '../session/session.ts';
import { lockTable } from '../session/table-locks.ts';
import type { SqlType } from '../types/type.ts';
import type {
  AddColumn,
  ColumnDefinition,
  DefaultExpression,
  DropOptions,
  SequenceOptions,
  SetIdentity,
  TableExpression,
} from './definitions.ts';
import { Demolition } from './demolition.ts';
import { keyColumns } from './indexes.ts';
import { findColumn, notice, requireColumn } from './lookup.ts';
import { chooseRelationName, claimRelationName } from './names.ts';
import { addSequence, changeSequence, isSequenceType } from './sequences.ts';
import { evaluator, type TableChange } from './table-change.ts';

/** Dropped columns count too, as in PostgreSQL. */
export const columnsMax = 1600;
const systemColumns: readonly string[] = ['tableoid', 'cmax', 'xmax', 'cmin', 'xmin', 'ctid'];

type TableIdentity = Pick<TableDescriptor, 'id' | 'schemaId' | 'name' | 'ownerId'>;

export function requireUserColumnName(name: string): void {
  if (!systemColumns.includes(name)) return;
  throw new SqlError('42701', `column name "${name}" conflicts with a system column name`);
}

export function requireStorable(name: string, type: SqlType): void {
  if (!'PX'.includes((type.element ?? type).category)) return;
  throw new SqlError('42P16', `column "${name}" has pseudo-type ${type.displayName}`);
}

/** Also creates the column's sequence, if it has one. */
export function* makeColumn(
  session: Session,
  table: TableIdentity,
  position: number,
  definition: ColumnDefinition,
): Task<ColumnDescriptor> {
  const { name, type, modifier, notNull, identity, sequence, comment } = definition;
  if (position >= columnsMax) {
    throw new SqlError('54011', `tables can have at most ${columnsMax} columns`);
  }
  requireUserColumnName(name);
  requireStorable(name, type);
  const column = {
    name,
    type,
    modifier,
    notNull,
    collation: definition.collation,
    domainId: definition.domainId,
    identity,
    comment,
    missing: null,
    dropped: false,
  };
  if (!sequence) return column;
  return { ...column, default: yield* countingDefault(session, table, position, column, sequence) };
}

/** Binds the default that the definition spells out, if it has one. */
export function withDefault(
  column: ColumnDescriptor,
  definition: ColumnDefinition,
): ColumnDescriptor {
  return definition.default ? { ...column, default: definition.default(column) } : column;
}

function* countingDefault(
  session: Session,
  table: TableIdentity,
  position: number,
  column: ColumnDescriptor,
  options: SequenceOptions,
): Task<Expression> {
  const { type } = column;
  requireIdentityType(type);
  const schema = options.name?.schema;
  if (schema !== undefined && schema !== session.catalog.schema(table.schemaId).name) {
    throw new SqlError('55000', 'sequence must be in same schema as table it is linked to');
  }
  const name =
    options.name?.name ?? (yield* chooseRelationName(session, table, [column.name], 'seq'));
  yield* claimRelationName(session, table.schemaId, name);
  const owner = { tableId: table.id, column: position };
  const sequence = yield* addSequence(session, table, name, { ...options, type }, owner);
  return assign(nextValueCall(sequence.id, column.identity !== undefined), column, undefined);
}

export function requireIdentityType(type: SqlType): void {
  if (isSequenceType(type)) return;
  throw new SqlError('22023', 'identity column type must be smallint, integer, or bigint');
}

/** False, after a notice, if the column exists and the statement said IF NOT EXISTS. */
export function* addColumn(change: TableChange, action: AddColumn): Task<boolean> {
  const { session, table } = change;
  if (findColumn(table, action.column.name) >= 0) {
    const message = `${describe(table, action.column.name)} already exists`;
    if (!action.ifNotExists) throw new SqlError('42701', message);
    notice(session, `${message}, skipping`, '42701');
    return false;
  }
  const position = table.columns.length;
  let column = withDefault(
    yield* makeColumn(session, table, position, action.column),
    action.column,
  );
  const value = columnDefault(session.catalog, column);
  // The rewrite holds each row to the domain's rule.
  if ((value && isVolatile(value)) || column.domainId !== undefined) {
    change.transforms.set(position, value ?? constant(column.type, null));
  } else if (value) {
    const execution = new Execution(session, session.transaction, []);
    column = { ...column, missing: yield* evaluator(execution, value)([]) };
    yield* execution.finish();
  }
  change.update((present) => ({ ...present, columns: [...present.columns, column] }));
  if (action.column.generated) {
    setGenerated(change, new Map([[position, action.column.generated]]));
    // The rewrite that this asks for computes every generated column.
    change.transforms.set(position, constant(column.type, null));
  }
  return true;
}

/** Binds generation expressions, by position, once all the columns that they may use exist. */
export function setGenerated(
  change: TableChange,
  pending: ReadonlyMap<number, TableExpression>,
): void {
  for (const [position, bind] of pending) {
    const { table } = change;
    const generated = bind(table);
    for (const used of referencedColumns(generated)) {
      if (!pending.has(used) && !table.columns[used].generated) continue;
      throw new SqlError(
        '42P17',
        `cannot use generated column "${table.columns[used].name}" in column generation expression`,
        {
          detail: 'A generated column cannot reference another generated column.',
        },
      );
    }
    if (!isImmutable(generated))
      throw new SqlError('42P17', 'generation expression is not immutable');
    change.updateColumn(position, { generated });
  }
}

export function dropGenerated(change: TableChange, name: string, ifExists: boolean): void {
  const { session, table } = change;
  const position = requireColumn(table, name);
  const problem = `${describe(table, name)} is not a stored generated column`;
  if (table.columns[position].generated) change.updateColumn(position, { generated: undefined });
  else if (ifExists) notice(session, `${problem}, skipping`);
  else throw new SqlError('55000', problem);
}

export function* dropColumn(
  { session, table }: TableChange,
  name: string,
  { ifExists, cascade }: DropOptions,
): Task<void> {
  if (ifExists && findColumn(table, name) < 0) {
    notice(session, `${describe(table, name)} does not exist, skipping`);
    return;
  }
  const demolition = new Demolition(session);
  yield* demolition.addColumn(table, requireColumn(table, name));
  yield* demolition.carryOut(cascade, table.id);
}

export function setDefault(change: TableChange, name: string, value?: DefaultExpression): void {
  const { table } = change;
  const position = requireColumn(table, name);
  const column = table.columns[position];
  if (column.identity) {
    const hint = value ? undefined : 'Use ALTER TABLE ... ALTER COLUMN ... DROP IDENTITY instead.';
    throw new SqlError('42601', `${describe(table, name)} is an identity column`, { hint });
  }
  if (column.generated) {
    const hint = value
      ? undefined
      : 'Use ALTER TABLE ... ALTER COLUMN ... DROP EXPRESSION instead.';
    throw new SqlError('42601', `${describe(table, name)} is a generated column`, { hint });
  }
  change.updateColumn(position, { default: value?.(column) });
}

export function setNotNull(change: TableChange, name: string, notNull: boolean): void {
  const { table } = change;
  const position = requireColumn(table, name);
  if (!notNull && table.columns[position].identity) {
    throw new SqlError('42601', `${describe(table, name)} is an identity column`);
  }
  const primaryKey = declaredPrimaryKey(table);
  if (!notNull && primaryKey && keyColumns(primaryKey)?.includes(position)) {
    throw new SqlError('42P16', `column "${name}" is in a primary key`);
  }
  change.updateColumn(position, { notNull });
}

export function* addIdentity(change: TableChange, action: SetIdentity): Task<void> {
  const { session, table } = change;
  const position = requireColumn(table, action.column);
  const column = table.columns[position];
  const refuse = (problem: string): SqlError =>
    new SqlError('55000', `${describe(table, column.name)} ${problem}`);
  requireIdentityType(column.type);
  if (!column.notNull) throw refuse('must be declared NOT NULL before identity can be added');
  if (column.identity) throw refuse('is already an identity column');
  if (column.default || column.generated) throw refuse('already has a default value');
  const value = yield* countingDefault(
    session,
    table,
    position,
    { ...column, identity: action.identity },
    action.sequence,
  );
  change.updateColumn(position, { identity: action.identity, default: value });
}

export function* setIdentity(change: TableChange, action: SetIdentity): Task<void> {
  const { session, table } = change;
  const position = requireColumn(table, action.column);
  const sequence = identitySequence(session, table.columns[position]);
  if (!sequence) throw new SqlError('55000', notIdentity(table, action.column));
  yield* changeSequence(session, sequence.id, action.sequence);
  if (action.identity) change.updateColumn(position, { identity: action.identity });
}

export function* dropIdentity(change: TableChange, name: string, ifExists: boolean): Task<void> {
  const { session, table } = change;
  const position = requireColumn(table, name);
  const sequence = identitySequence(session, table.columns[position]);
  if (!sequence) {
    if (!ifExists) throw new SqlError('55000', notIdentity(table, name));
    notice(session, `${notIdentity(table, name)}, skipping`);
    return;
  }
  change.updateColumn(position, { identity: undefined, default: undefined });
  yield* lockTable(session, sequence.id, LockMode.accessExclusive);
  const demolition = new Demolition(session);
  yield* demolition.addRelation(sequence);
  yield* demolition.carryOut(false, table.id);
}

export function identitySequence(
  { catalog }: Session,
  column: ColumnDescriptor,
): SequenceDescriptor | undefined {
  if (!column.identity || !column.default) return undefined;
  const entry = catalog.findById(relationsNamedIn(column.default)[0]);
  return entry?.kind === 'sequence' ? entry : undefined;
}

function describe(table: TableDescriptor, column: string): string {
  return `column "${column}" of relation "${table.name}"`;
}

function notIdentity(table: TableDescriptor, column: string): string {
  return `${describe(table, column)} is not an identity column`;
}
