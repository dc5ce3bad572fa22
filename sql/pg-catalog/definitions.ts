/** Indexes and constraints as the SQL that would make them. */
import { deparse, deparseKey } from '../catalog/deparse.ts';
import type { ForeignKeyDescriptor, IndexKey, TableDescriptor } from '../catalog/descriptors.ts';
import { qualified, RelationNames } from '../catalog/relation-names.ts';
import type { Execution } from '../executor/execution.ts';
import { extensionNaming, extensionPrefix } from '../functions/extension-members.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { keyColumns } from '../storage/index-keys.ts';
import type { Constraint, Index } from './objects.ts';

export function indexDefinition(
  execution: Execution,
  { table, index }: Index,
  pretty: boolean,
): string {
  const { session } = execution;
  const printing = { columns: table.columns, execution, pretty };
  const keys = keyTexts(execution, { table, index }, pretty);
  const { predicate } = index;
  const tableName = pretty
    ? new RelationNames(session).nameOf(table.id)
    : qualified(session.catalog, table);
  return (
    `CREATE ${index.unique || index.deferral ? 'UNIQUE ' : ''}INDEX ${quoteIdentifier(index.name)} ON ${tableName}` +
    ` USING ${index.method ?? 'btree'} (${keys.join(', ')})${including({ table, index })}${nullsClause(index)}` +
    parametersClause(index) +
    (predicate ? ` WHERE ${deparse(predicate, printing)}` : '')
  );
}

function keyTexts(execution: Execution, { table, index }: Index, pretty: boolean): string[] {
  const printing = { columns: table.columns, execution, pretty };
  const { schemas } = execution.session.searchPath;
  return index.keys.map((key) => deparseKey(key.expression, printing) + optionsOf(key, schemas));
}

function exclusionDefinition(
  execution: Execution,
  { table, index }: Index,
  pretty: boolean,
): string {
  const { predicate } = index;
  const keys = keyTexts(execution, { table, index }, pretty).map(
    (text, at) => `${text} WITH ${index.keys[at].operator}`,
  );
  const condition = predicate
    ? ` WHERE (${deparse(predicate, { columns: table.columns, execution, pretty })})`
    : '';
  return `EXCLUDE USING ${index.method} (${keys.join(', ')})${parametersClause(index)}${condition}`;
}

function parametersClause({ parameters }: Index['index']): string {
  return parameters ? ` WITH (${parameters.map(parameterText).join(', ')})` : '';
}

/** `number` counts from one, over the keys and then the included columns. */
export function indexColumn(
  execution: Execution,
  { table, index }: Index,
  number: number,
  pretty: boolean,
): string {
  const key = index.keys[number - 1];
  if (key) return deparseKey(key.expression, { columns: table.columns, execution, pretty });
  const position = index.included?.[number - 1 - index.keys.length];
  return position === undefined ? '' : quoteIdentifier(table.columns[position].name);
}

export function constraintDefinition(
  execution: Execution,
  constraint: Constraint,
  pretty: boolean,
): string {
  const { table } = constraint;
  if (constraint.kind === 'foreign key')
    return foreignKeyDefinition(execution, constraint.foreignKey);
  if (constraint.kind === 'exclusion') return exclusionDefinition(execution, constraint, pretty);
  if (constraint.kind !== 'check') {
    const columns = columnList(table, keyColumns(constraint.index));
    const { deferral } = constraint.index;
    const timing =
      (deferral ? ' DEFERRABLE' : '') + (deferral === 'deferred' ? ' INITIALLY DEFERRED' : '');
    return `${constraint.kind.toUpperCase()}${nullsClause(constraint.index)} (${columns})${including(constraint)}${timing}`;
  }
  const { condition, notValid, noInherit } = constraint.check;
  const text = deparse(condition, { columns: table.columns, execution, pretty });
  return `CHECK (${text})${noInherit ? ' NO INHERIT' : ''}${notValid ? ' NOT VALID' : ''}`;
}

function foreignKeyDefinition({ session }: Execution, key: ForeignKeyDescriptor): string {
  const { catalog } = session;
  const parent = new RelationNames(session).nameOf(key.parentId);
  const clauses = [
    `FOREIGN KEY (${columnList(catalog.table(key.tableId), key.columns)})`,
    `REFERENCES ${parent}(${columnList(catalog.table(key.parentId), key.parentColumns)})`,
    key.matchFull && 'MATCH FULL',
    key.onUpdate !== 'no action' && `ON UPDATE ${key.onUpdate.toUpperCase()}`,
    key.onDelete !== 'no action' && `ON DELETE ${key.onDelete.toUpperCase()}`,
    key.setOnDelete && `(${columnList(catalog.table(key.tableId), key.setOnDelete)})`,
    key.deferrable && 'DEFERRABLE',
    key.initiallyDeferred && 'INITIALLY DEFERRED',
    key.notValid && 'NOT VALID',
  ];
  return clauses.filter(Boolean).join(' ');
}

function parameterText(parameter: string): string {
  const [name, value] = parameter.split('=');
  return quoteIdentifier(value) === value ? parameter : `${name}='${value}'`;
}

function optionsOf(
  { collation, operatorClass, descending, nullsFirst }: IndexKey,
  schemas: readonly string[],
): string {
  const nulls = nullsFirst === descending ? '' : nullsFirst ? ' NULLS FIRST' : ' NULLS LAST';
  return (
    (collation ? ` COLLATE ${quoteIdentifier(collation)}` : '') +
    (operatorClass
      ? ` ${extensionPrefix(extensionNaming(operatorClass), schemas)}${operatorClass}`
      : '') +
    (descending ? ' DESC' : '') +
    nulls
  );
}

function nullsClause({ nullsEqual }: Index['index']): string {
  return nullsEqual ? ' NULLS NOT DISTINCT' : '';
}

function including({ table, index }: Index): string {
  return index.included?.length ? ` INCLUDE (${columnList(table, index.included)})` : '';
}

function columnList(table: TableDescriptor, positions: readonly number[]): string {
  return positions.map((position) => quoteIdentifier(table.columns[position].name)).join(', ');
}
