/** Constraint errors, with PostgreSQL's wording and fields. */
import { Privilege } from '../access/privileges.ts';
import { referencedColumns } from '../binder/expression-tools.ts';
import { deparseKey } from '../catalog/deparse.ts';
import type {
  ForeignKeyDescriptor,
  IndexDescriptor,
  TableDescriptor,
} from '../catalog/descriptors.ts';
import { type ErrorFields, SqlError } from '../errors.ts';
import type { Execution } from '../executor/execution.ts';
import type { Row, SqlType, Value } from '../types/type.ts';

const shownBytesMax = 64;

export interface RowErrors {
  notNull(execution: Execution, table: TableDescriptor, column: string, row: Row): SqlError;
  check(execution: Execution, table: TableDescriptor, constraint: string, row: Row): SqlError;
}

export const newRowErrors: RowErrors = {
  notNull: (execution, table, column, row) =>
    new SqlError(
      '23502',
      `null value in column "${column}" of relation "${table.name}" violates not-null constraint`,
      { ...tableFields(execution, table), column, detail: failingRow(execution, table, row) },
    ),
  check: (execution, table, constraint, row) =>
    new SqlError(
      '23514',
      `new row for relation "${table.name}" violates check constraint "${constraint}"`,
      { ...tableFields(execution, table), constraint, detail: failingRow(execution, table, row) },
    ),
};

export const existingRowErrors: RowErrors = {
  notNull: (execution, table, column) =>
    new SqlError('23502', `column "${column}" of relation "${table.name}" contains null values`, {
      ...tableFields(execution, table),
      column,
    }),
  check: (execution, table, constraint) =>
    new SqlError(
      '23514',
      `check constraint "${constraint}" of relation "${table.name}" is violated by some row`,
      { ...tableFields(execution, table), constraint },
    ),
};

export function outsideView(
  execution: Execution,
  table: TableDescriptor,
  view: string,
  row: Row,
): SqlError {
  return new SqlError('44000', `new row violates check option for view "${view}"`, {
    detail: failingRow(execution, table, row),
  });
}

export function uniqueViolation(
  execution: Execution,
  table: TableDescriptor,
  index: IndexDescriptor,
  values: readonly Value[],
): SqlError {
  return new SqlError('23505', `duplicate key value violates unique constraint "${index.name}"`, {
    ...tableFields(execution, table),
    constraint: index.name,
    detail: mayReadKey(execution, table, index)
      ? `Key ${describeIndexKey(execution, table, index, values)} already exists.`
      : undefined,
  });
}

/** `keys` are the new row's values and the other's. */
export function exclusionViolation(
  execution: Execution,
  table: TableDescriptor,
  index: IndexDescriptor,
  keys: readonly [Row, Row],
  isBuilding: boolean,
): SqlError {
  const isShown = mayReadKey(execution, table, index);
  const [own, other] = keys.map((values) =>
    isShown ? ` ${describeIndexKey(execution, table, index, values)}` : '',
  );
  const problem = isBuilding ? 'could not create' : 'conflicting key value violates';
  return new SqlError('23P01', `${problem} exclusion constraint "${index.name}"`, {
    ...tableFields(execution, table),
    constraint: index.name,
    detail: `Key${own} conflicts with ${isBuilding ? '' : 'existing '}key${other}.`,
  });
}

export function cannotBuildUnique(
  execution: Execution,
  table: TableDescriptor,
  index: IndexDescriptor,
  values: readonly Value[],
): SqlError {
  return new SqlError('23505', `could not create unique index "${index.name}"`, {
    ...tableFields(execution, table),
    constraint: index.name,
    detail: mayReadKey(execution, table, index)
      ? `Key ${describeIndexKey(execution, table, index, values)} is duplicated.`
      : 'Duplicate keys exist.',
  });
}

/** `values` are the child's. Only MATCH FULL fails a key that has a NULL. */
export function missingParent(
  execution: Execution,
  foreignKey: ForeignKeyDescriptor,
  values: readonly Value[],
): SqlError {
  const { catalog } = execution.session;
  const child = catalog.table(foreignKey.tableId);
  const key = describeColumns(execution, child, foreignKey.columns, values);
  const detail = values.includes(null)
    ? 'MATCH FULL does not allow mixing of null and nonnull key values.'
    : `${key} is not present in table "${catalog.table(foreignKey.parentId).name}".`;
  return new SqlError(
    '23503',
    `insert or update on table "${child.name}" violates foreign key constraint "${foreignKey.name}"`,
    { ...tableFields(execution, child), constraint: foreignKey.name, detail },
  );
}

/** `values` are the parent's. */
export function stillReferenced(
  execution: Execution,
  foreignKey: ForeignKeyDescriptor,
  values: readonly Value[],
): SqlError {
  const { catalog } = execution.session;
  const child = catalog.table(foreignKey.tableId);
  const parent = catalog.table(foreignKey.parentId);
  const key = describeColumns(execution, parent, foreignKey.parentColumns, values);
  return new SqlError(
    '23503',
    `update or delete on table "${parent.name}" violates foreign key constraint ` +
      `"${foreignKey.name}" on table "${child.name}"`,
    {
      ...tableFields(execution, child),
      constraint: foreignKey.name,
      detail: `${key} is still referenced from table "${child.name}".`,
    },
  );
}

/** A detail may hold values that the statement did not supply, so it shows only what may be read. */
function mayRead(
  { session }: Execution,
  table: TableDescriptor,
  positions: readonly number[],
): boolean {
  return session.identity.ownRights.mayOnColumns(Privilege.select, table, positions);
}

function mayReadKey(
  execution: Execution,
  table: TableDescriptor,
  { keys }: IndexDescriptor,
): boolean {
  return mayRead(execution, table, [...referencedColumns(...keys.map((key) => key.expression))]);
}

/** `(a, b)=(1, 2)`. */
function describeIndexKey(
  execution: Execution,
  table: TableDescriptor,
  index: IndexDescriptor,
  values: readonly Value[],
): string {
  const printing = { columns: table.columns, execution, pretty: true };
  const names = index.keys.map(({ expression }) => deparseKey(expression, printing));
  const shown = index.keys.map(({ expression }, i) => show(execution, expression.type, values[i]));
  return `(${names.join(', ')})=(${shown.join(', ')})`;
}

/** Cuts `text` at a character boundary and marks the cut. */
export function clip(text: string, bytesMax: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytesMax));
  return read < text.length ? `${text.slice(0, read)}...` : text;
}

function describeColumns(
  execution: Execution,
  table: TableDescriptor,
  positions: readonly number[],
  values: readonly Value[],
): string {
  if (!mayRead(execution, table, positions)) return 'Key';
  const columns = positions.map((position) => table.columns[position]);
  const shown = columns.map((column, i) => show(execution, column.type, values[i]));
  return `Key (${columns.map((column) => column.name).join(', ')})=(${shown.join(', ')})`;
}

function failingRow(execution: Execution, table: TableDescriptor, row: Row): string | undefined {
  const readable = table.columns.flatMap(({ name, type, dropped }, position) => {
    if (dropped || !mayRead(execution, table, [position])) return [];
    return { name, text: clip(show(execution, type, row[position]), shownBytesMax) };
  });
  const values = `(${readable.map(({ text }) => text).join(', ')})`;
  if (execution.session.identity.ownRights.may(Privilege.select, table))
    return `Failing row contains ${values}.`;
  if (readable.length === 0) return undefined;
  return `Failing row contains (${readable.map(({ name }) => name).join(', ')}) = ${values}.`;
}

function show(execution: Execution, type: SqlType, value: Value): string {
  return value === null ? 'null' : type.output(value, execution.format);
}

function tableFields(execution: Execution, table: TableDescriptor): ErrorFields {
  return { schema: execution.session.catalog.schema(table.schemaId).name, table: table.name };
}
