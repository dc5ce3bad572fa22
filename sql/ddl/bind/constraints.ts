import type { Constraint, Node } from '@pgsql/types';
import { names, qualifiedName, rejectUnknown } from '../../binder/syntax.ts';
import { bindTableExpression } from '../../binder/table-expression.ts';
import type { ReferentialAction } from '../../catalog/descriptors.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Session } from '../../session/session.ts';
import type { ConstraintDefinition, ForeignKeyDefinition, KeyDefinition } from '../definitions.ts';
import { bindExclusion } from './indexes.ts';
import { requireTablespace } from './options.ts';
import { bindStorageParameters } from './storage-parameters.ts';

const commonFields = ['contype', 'conname', 'is_enforced', 'initially_valid', 'skip_validation'];

const actions: Readonly<Record<string, ReferentialAction>> = {
  a: 'no action',
  r: 'restrict',
  c: 'cascade',
  n: 'set null',
  d: 'set default',
};

/** `column` is given for a constraint that was written as part of that column. */
export function bindConstraint(
  session: Session,
  node: Constraint,
  column?: string,
): ConstraintDefinition {
  const { contype, conname: name, location } = node;
  if (contype === 'CONSTR_PRIMARY' || contype === 'CONSTR_UNIQUE') return bindKey(node, column);
  if (contype === 'CONSTR_EXCLUSION') return bindExclusion(node, session);
  if (contype === 'CONSTR_NOTNULL') throw unsupported('NOT NULL as a table constraint', location);
  if (!node.is_enforced) throw unsupported('NOT ENFORCED', location);
  if (contype === 'CONSTR_FOREIGN') return bindForeignKey(node, column);
  rejectUnknown(node, [...commonFields, 'raw_expr', 'is_no_inherit'], 'a check constraint');
  return {
    kind: 'check',
    name,
    notValid: node.skip_validation ?? false,
    noInherit: node.is_no_inherit,
    condition: (table) =>
      bindTableExpression(session, node.raw_expr as Node, table, 'check constraints'),
  };
}

function bindKey(node: Constraint, column: string | undefined): KeyDefinition {
  const { conname: name, indexname: usingIndex, location } = node;
  const kind = node.contype === 'CONSTR_PRIMARY' ? 'primary key' : 'unique';
  const handled = [...commonFields, 'keys', 'including', 'indexname', 'options', 'indexspace'];
  handled.push('deferrable', 'initdeferred');
  if (kind === 'unique') handled.push('nulls_not_distinct');
  rejectUnknown(node, handled, `a ${kind} constraint`);
  bindStorageParameters(node.options, 'btree');
  requireTablespace(node.indexspace);
  const columns = column === undefined ? names(node.keys) : [column];
  return {
    kind,
    name,
    columns,
    included: node.including && names(node.including),
    nullsEqual: node.nulls_not_distinct,
    deferral: node.initdeferred ? 'deferred' : node.deferrable ? 'immediate' : undefined,
    usingIndex,
    location,
  };
}

function bindForeignKey(node: Constraint, column: string | undefined): ForeignKeyDefinition {
  const rules = ['fk_matchtype', 'fk_upd_action', 'fk_del_action', 'deferrable', 'initdeferred'];
  const handled = [...commonFields, ...rules, 'pktable', 'pk_attrs', 'fk_attrs', 'fk_del_set_cols'];
  rejectUnknown(node, handled, 'a foreign key');
  return {
    kind: 'foreign key',
    name: node.conname,
    columns: column === undefined ? names(node.fk_attrs) : [column],
    parent: qualifiedName(node.pktable ?? {}),
    parentColumns: names(node.pk_attrs),
    matchFull: node.fk_matchtype === 'f',
    onDelete: actions[node.fk_del_action ?? 'a'],
    setOnDelete: node.fk_del_set_cols && names(node.fk_del_set_cols),
    onUpdate: actions[node.fk_upd_action ?? 'a'],
    deferrable: node.deferrable ?? false,
    initiallyDeferred: node.initdeferred ?? false,
    notValid: node.skip_validation ?? false,
  };
}

const attributes: Readonly<Record<string, [words: string, field: Deferral, value: boolean]>> = {
  CONSTR_ATTR_DEFERRABLE: ['DEFERRABLE', 'deferrable', true],
  CONSTR_ATTR_NOT_DEFERRABLE: ['NOT DEFERRABLE', 'deferrable', false],
  CONSTR_ATTR_DEFERRED: ['INITIALLY DEFERRED', 'initdeferred', true],
  CONSTR_ATTR_IMMEDIATE: ['INITIALLY IMMEDIATE', 'initdeferred', false],
};
type Deferral = 'deferrable' | 'initdeferred';

/** After a column, the parser leaves DEFERRABLE and the like as constraints of their own. */
export function mergeAttributes(nodes: readonly Constraint[]): Constraint[] {
  const merged: Constraint[] = [];
  for (const node of nodes) {
    const attribute = attributes[node.contype ?? ''];
    if (!attribute) {
      merged.push({ ...node });
      continue;
    }
    const [words, field, value] = attribute;
    const refuse = (message: string): SqlError =>
      new SqlError('42601', message, { location: node.location });
    const last = merged.at(-1);
    if (!last || !/PRIMARY|UNIQUE|FOREIGN/.test(last.contype ?? '')) {
      throw refuse(`misplaced ${words} clause`);
    }
    if (last[field] !== undefined) {
      const pair =
        field === 'deferrable' ? 'DEFERRABLE/NOT DEFERRABLE' : 'INITIALLY IMMEDIATE/DEFERRED';
      throw refuse(`multiple ${pair} clauses not allowed`);
    }
    last[field] = value;
    if (last.initdeferred && last.deferrable === false) {
      throw refuse('constraint declared INITIALLY DEFERRED must be DEFERRABLE');
    }
  }
  // As the parser gives them for a table constraint: true or absent.
  return merged.map(({ deferrable, initdeferred, ...rest }) => ({
    ...rest,
    ...((deferrable || initdeferred) && { deferrable: true }),
    ...(initdeferred && { initdeferred }),
  }));
}
