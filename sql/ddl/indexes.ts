import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { Expression } from '../binder/expression.ts';
import { isImmutable, referencedColumns } from '../binder/expression-tools.ts';
import type { QualifiedName } from '../catalog/catalog.ts';
import {
  allIndexes,
  holdsRows,
  type IndexDescriptor,
  type IndexKey,
  type IndexMethod,
  type TableDescriptor,
  withIndexes,
} from '../catalog/descriptors.ts';
import { chooseOperatorClass, requireMethodAllows } from '../catalog/index-methods.ts';
import { missingRelation } from '../catalog/relation-names.ts';
import { SqlError, unsupported } from '../errors.ts';
import { resolveOperator } from '../functions/resolve.ts';
import type { Session } from '../session/session.ts';
import { termClass } from '../storage/inverted/terms.ts';
import type { IndexDefinition, IndexKeyDefinition } from './definitions.ts';
import { findColumn, lockEntry, notSupportedFor, requireColumn } from './lookup.ts';
import { chooseRelationName, claimRelationName } from './names.ts';
import { TableChange } from './table-change.ts';

export const indexColumnsMax = 32;

export function* createIndex(
  session: Session,
  tableName: QualifiedName,
  definition: IndexDefinition,
  ifNotExists: boolean,
): Task<void> {
  const entry = yield* lockEntry(session, tableName, LockMode.share);
  if (!entry) throw missingRelation(session.catalog, tableName);
  if (entry.kind !== 'table') {
    const message = `cannot create index on relation "${entry.name}"`;
    throw new SqlError('42809', message, { detail: notSupportedFor(entry) });
  }
  const table = session.catalog.table(entry.id);
  session.checkNotInUse(table, 'CREATE INDEX');
  const change = new TableChange(session, table);
  yield* addIndex(change, definition, ifNotExists);
  yield* change.finish();
}

export function* addIndex(
  change: TableChange,
  definition: IndexDefinition,
  ifNotExists = false,
): Task<void> {
  const { session, table } = change;
  const { unique, constraint, nullsEqual, deferral, building, method, parameters } = definition;
  if (definition.keys.length > indexColumnsMax) {
    throw new SqlError('54011', `cannot use more than ${indexColumnsMax} columns in an index`);
  }
  const predicate = definition.predicate?.(table);
  if (predicate) requireImmutable(predicate, 'predicate');
  const keys = definition.keys.map((key) => bindKey(table, key, method));

  const included = definition.included?.map((name) => {
    const position = findColumn(table, name);
    if (position < 0) throw new SqlError('42703', `column "${name}" does not exist`);
    return position;
  });

  requireMethodAllows({ method, unique, keys, included });

  const name = definition.name ?? (yield* defaultName(session, table, definition));
  if (!(yield* claimRelationName(session, table.schemaId, name, ifNotExists))) return;
  const { ids, keyspaces } = session.server.catalogs;
  const id = yield* ids.allocate();
  const keyspace = holdsRows(definition) ? table.keyspace : yield* keyspaces.allocate();
  const index: IndexDescriptor = {
    id,
    name,
    keyspace,
    keys,
    unique: unique && !deferral,
    nullsEqual,
    deferral,
    building,
    constraint,
    predicate,
    included,
    method,
    parameters,
  };
  change.update((present) => withIndexes(present, [...allIndexes(present), index]));
  change.newIndexIds.add(id);
}

export function columnExpression(table: TableDescriptor, position: number): Expression {
  const { type, modifier } = table.columns[position];
  return { kind: 'column', id: position, type, modifier };
}

/** The positions of the keys, or undefined if any is an expression. */
export function keyColumns(index: IndexDescriptor): number[] | undefined {
  const positions = index.keys.flatMap(({ expression }) =>
    expression.kind === 'column' ? [expression.id] : [],
  );
  return positions.length === index.keys.length ? positions : undefined;
}

export function indexUses(index: IndexDescriptor, position: number): boolean {
  if (index.included?.includes(position)) return true;
  return [...index.keys.map((key) => key.expression), index.predicate].some(
    (expression) => expression && referencedColumns(expression).has(position),
  );
}

/** Checks that the method can index the key, and leaves out its class if that is the default. */
export function indexable(key: IndexKey, method: IndexMethod | undefined): IndexKey {
  requireImmutable(key.expression, 'expression');
  const { type } = key.expression;
  const collation = (type.element ?? type).category === 'S' ? key.collation : undefined;
  const operatorClass = chooseOperatorClass(type, method, key.operatorClass);
  if (key.operator !== undefined) {
    resolveOperator(key.operator, type, type);
    const isSearched = termClass(type, operatorClass)?.searches[key.operator] !== undefined;
    if (!isSearched || !['=', '&&'].includes(key.operator)) {
      throw unsupported(`an exclusion constraint with ${key.operator} on ${type.displayName}`);
    }
  }
  return { ...key, collation, operatorClass };
}

export function requireImmutable(expression: Expression, role: 'expression' | 'predicate'): void {
  if (isImmutable(expression)) return;
  throw new SqlError('42P17', `functions in index ${role} must be marked IMMUTABLE`);
}

function bindKey(table: TableDescriptor, key: IndexKeyDefinition, method?: IndexMethod): IndexKey {
  const expression =
    key.expression?.(table) ?? columnExpression(table, requireColumn(table, key.name));
  const { descending, nullsFirst } = key;
  const inherited =
    (expression.kind === 'column' && table.columns[expression.id].collation) || 'default';
  const collation = key.collation === inherited ? undefined : key.collation;
  return indexable(
    {
      expression,
      descending,
      nullsFirst,
      collation,
      operatorClass: key.operatorClass,
      operator: key.operator,
    },
    method,
  );
}

function defaultName(
  session: Session,
  table: TableDescriptor,
  index: IndexDefinition,
): Task<string> {
  if (index.constraint === 'primary key') return chooseRelationName(session, table, [], 'pkey');
  const words: string[] = [];
  for (const name of [...index.keys.map((key) => key.name), ...(index.included ?? [])]) {
    let word = name;
    for (let repeat = 1; words.includes(word); repeat++) word = name + repeat;
    words.push(word);
  }
  const suffix = index.constraint === 'exclusion' ? 'excl' : index.constraint ? 'key' : 'idx';
  return chooseRelationName(session, table, words, suffix);
}
