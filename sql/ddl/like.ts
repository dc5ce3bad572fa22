/** `CREATE TABLE ... (LIKE other)` turns the other table's descriptor back into definitions. */
import { LockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { Privilege } from '../access/privileges.ts';
import type { Expression } from '../binder/expression.ts';
import { rewrite } from '../binder/expression-tools.ts';
import {
  allIndexes,
  type ColumnDescriptor,
  type IndexDescriptor,
  type TableDescriptor,
} from '../catalog/descriptors.ts';
import { missingRelation } from '../catalog/relation-names.ts';
import { SqlError } from '../errors.ts';
import { calledName } from '../functions/routine.ts';
import type { Session } from '../session/session.ts';
import { identitySequence } from './columns.ts';
import type {
  CheckDefinition,
  ColumnDefinition,
  IndexDefinition,
  LikeDefinition,
  TableExpression,
} from './definitions.ts';
import { columnExpression } from './indexes.ts';
import { lockEntry, needing, notSupportedFor, requireColumn } from './lookup.ts';

export interface Copied {
  readonly columns: readonly ColumnDefinition[];
  readonly checks: readonly CheckDefinition[];
  readonly indexes: readonly IndexDefinition[];
}

export function* copyDefinitions(session: Session, like: LikeDefinition): Task<Copied> {
  const entry = yield* lockEntry(
    session,
    like.source,
    LockMode.accessShare,
    needing(session, Privilege.select),
  );
  if (!entry) throw missingRelation(session.catalog, like.source);
  if (entry.kind === 'view') {
    const columns = entry.columns.map(({ name, type, modifier }) => ({
      name,
      type,
      modifier,
      notNull: false,
    }));
    return { columns, checks: [], indexes: [] };
  }
  if (entry.kind !== 'table') {
    const message = `relation "${entry.name}" is invalid in LIKE clause`;
    throw new SqlError('42809', message, {
      detail: notSupportedFor(entry),
      location: like.source.location,
    });
  }
  const source = session.catalog.table(entry.id);
  const checks = (like.including.has('constraints') ? source.checks : []).map(
    ({ name, condition }): CheckDefinition => ({
      kind: 'check',
      name,
      condition: over(source, condition),
      notValid: false,
    }),
  );
  return {
    columns: source.columns
      .filter(({ dropped }) => !dropped)
      .map((column) => copyColumn(session, source, column, like)),
    checks,
    indexes: like.including.has('indexes')
      ? allIndexes(source).map((index) => copyIndex(source, index))
      : [],
  };
}

function copyColumn(
  session: Session,
  source: TableDescriptor,
  column: ColumnDescriptor,
  { including }: LikeDefinition,
): ColumnDefinition {
  const { name, type, modifier, notNull, identity, generated, default: value } = column;
  const comment = including.has('comments') ? column.comment : undefined;
  const copy = {
    name,
    type,
    modifier,
    notNull,
    comment,
    collation: column.collation,
    domainId: column.domainId,
  };
  const sequence = including.has('identity') && identitySequence(session, column);
  if (sequence) {
    const { start, increment, minimum, maximum, cycle, cache } = sequence;
    return { ...copy, identity, sequence: { start, increment, minimum, maximum, cycle, cache } };
  }
  if (generated && including.has('generated'))
    return { ...copy, generated: over(source, generated) };
  return value && !identity && including.has('defaults') ? { ...copy, default: () => value } : copy;
}

function copyIndex(source: TableDescriptor, index: IndexDescriptor): IndexDefinition {
  const word = (expression: Expression): string => {
    if (expression.kind === 'column') return source.columns[expression.id].name;
    const isFunction = expression.kind === 'call' && expression.syntax === 'function';
    return isFunction ? calledName(expression.callee) : 'expr';
  };
  const { predicate } = index;
  return {
    method: index.method,
    parameters: index.parameters,
    unique: index.unique,
    nullsEqual: index.nullsEqual,
    deferral: index.deferral,
    constraint: index.constraint,
    keys: index.keys.map((key) => ({
      ...key,
      name: word(key.expression),
      expression: over(source, key.expression),
    })),
    included: index.included?.map((position) => source.columns[position].name),
    predicate: predicate && over(source, predicate),
  };
}

/** The same expression over the columns of the same names in another table. */
function over(source: TableDescriptor, expression: Expression): TableExpression {
  return (table) =>
    rewrite(expression, (part) =>
      part.kind === 'column'
        ? columnExpression(table, requireColumn(table, source.columns[part.id].name))
        : undefined,
    );
}
