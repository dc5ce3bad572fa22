import type { ColumnDef, Constraint, Node } from '@pgsql/types';
import { bodies, builtinName, rejectUnknown } from '../../binder/syntax.ts';
import { bindTableExpression } from '../../binder/table-expression.ts';
import { bindTypeOrDomain } from '../../binder/type-name.ts';
import { SqlError, unsupported } from '../../errors.ts';
import { collationIds } from '../../pg-catalog/builtin-objects.ts';
import type { Session } from '../../session/session.ts';
import { int2Type, int4Type, int8Type } from '../../types/builtin.ts';
import { noModifier, type SqlType } from '../../types/type.ts';
import type {
  ColumnDefinition,
  ColumnType,
  ConstraintDefinition,
  DefaultExpression,
  Identity,
} from '../definitions.ts';
import { bindConstraint, mergeAttributes } from './constraints.ts';
import { bindSequenceOptions } from './options.ts';

const serialTypes = new Map<string, SqlType>([
  ['smallserial', int2Type],
  ['serial2', int2Type],
  ['serial', int4Type],
  ['serial4', int4Type],
  ['bigserial', int8Type],
  ['serial8', int8Type],
]);

export function bindColumn(
  session: Session,
  node: ColumnDef,
  tableName: string,
): { column: ColumnDefinition; constraints: ConstraintDefinition[] } {
  const handled = ['colname', 'typeName', 'is_local', 'constraints', 'collClause'];
  rejectUnknown(node, handled, 'a column definition');
  const { colname: name = '', typeName = {} } = node;
  const serial = serialTypes.get(builtinName(typeName.names));
  if (serial && typeName.arrayBounds) {
    throw new SqlError('0A000', 'array of serial is not implemented', {
      location: typeName.location,
    });
  }
  const type =
    serial && !typeName.typmods
      ? { type: serial, modifier: noModifier }
      : bindColumnType(session, node);

  const nodes = mergeAttributes(bodies(node.constraints, 'Constraint'));
  // A serial column is short for these two, and so conflicts with what they conflict with.
  if (serial) nodes.push({ contype: 'CONSTR_DEFAULT' }, { contype: 'CONSTR_NOTNULL' });
  const { notNull, value, identity, generator, others } = sortOut(
    nodes,
    `column "${name}" of table "${tableName}"`,
  );
  const column: ColumnDefinition = {
    name,
    ...type,
    notNull,
    default: value?.raw_expr && bindDefault(session, value.raw_expr),
    generated:
      generator &&
      ((table) =>
        bindTableExpression(session, generator, table, 'column generation expressions', {
          name,
          ...type,
        })),
    identity: identity && identityOf(identity.generated_when),
    sequence: identity ? bindSequenceOptions(session, identity.options, 'identity') : serial && {},
  };
  return { column, constraints: others.map((other) => bindConstraint(session, other, name)) };
}

export function bindColumnType(
  session: Session,
  { typeName = {}, collClause }: Pick<ColumnDef, 'typeName' | 'collClause'>,
): ColumnType {
  const bound = bindTypeOrDomain(typeName, session);
  const collation =
    collClause && bindCollation(collClause.collname, bound.type, collClause.location);
  return { ...bound, collation };
}

/** Undefined for the default. */
export function bindCollation(
  name: Node[] | undefined,
  type: SqlType,
  location?: number,
): string | undefined {
  const collation = builtinName(name);
  if (!collationIds.has(collation)) {
    throw unsupported(`collation "${collation}"`, location);
  }
  if ((type.element ?? type).category === 'S')
    return collation === 'default' ? undefined : collation;
  const message = `collations are not supported by type ${type.displayName}`;
  throw new SqlError('42804', message, { location });
}

export function bindDefault(session: Session, node: Node): DefaultExpression {
  return (column) => bindTableExpression(session, node, undefined, 'DEFAULT expressions', column);
}

export function identityOf(code: string | undefined): Identity {
  return code === 'a' ? 'always' : 'by default';
}

interface SortedConstraints {
  notNull: boolean;
  value?: Constraint;
  identity?: Constraint;
  generator?: Node;
  others: Constraint[];
}

/** Separates what describes the column itself from what becomes a constraint of its table. */
function sortOut(nodes: readonly Constraint[], column: string): SortedConstraints {
  const sorted: SortedConstraints = { notNull: false, others: [] };
  let nullable = false;
  for (const node of nodes) {
    const { contype, location } = node;
    const refuse = (problem: string): SqlError =>
      new SqlError('42601', `${problem} for ${column}`, { location });
    if (contype?.endsWith('ENFORCED')) throw unsupported('[NOT] ENFORCED', location);
    if (contype === 'CONSTR_NULL') nullable = true;
    else if (contype === 'CONSTR_NOTNULL') sorted.notNull = true;
    else if (contype === 'CONSTR_DEFAULT') {
      if (sorted.value) throw refuse('multiple default values specified');
      sorted.value = node;
    } else if (contype === 'CONSTR_IDENTITY') {
      if (sorted.identity) throw refuse('multiple identity specifications');
      sorted.identity = node;
      sorted.notNull = true;
    } else if (contype === 'CONSTR_GENERATED') {
      if (node.generated_kind !== 's')
        throw unsupported('a generated column that is not STORED', location);
      if (sorted.generator) throw refuse('multiple generation clauses specified');
      sorted.generator = node.raw_expr;
    } else sorted.others.push(node);
    if (nullable && sorted.notNull) throw refuse('conflicting NULL/NOT NULL declarations');
    if (sorted.value && sorted.identity) throw refuse('both default and identity specified');
    if (sorted.generator && (sorted.value ?? sorted.identity)) {
      throw refuse(
        `both ${sorted.value ? 'default' : 'identity'} and generation expression specified`,
      );
    }
  }
  return sorted;
}
