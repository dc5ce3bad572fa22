/** CREATE INDEX, and the index of an exclusion constraint. */
import type { Constraint, IndexElem, IndexStmt, Node } from '@pgsql/types';
import type { Task } from '../../../txn/task.ts';
import { defaultColumnName } from '../../binder/column-name.ts';
import { bodies, builtinName, items, qualifiedName, rejectUnknown } from '../../binder/syntax.ts';
import { bindTableExpression } from '../../binder/table-expression.ts';
import type { IndexMethod } from '../../catalog/descriptors.ts';
import { indexMethodIds } from '../../catalog/index-methods.ts';
import { SqlError, unsupported } from '../../errors.ts';
import { withoutExtensionSchema } from '../../functions/extension-members.ts';
import type { Command, CommandResult } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { createIndexConcurrently } from '../concurrent-index.ts';
import type { ExclusionDefinition, IndexDefinition, IndexKeyDefinition } from '../definitions.ts';
import { createIndex } from '../indexes.ts';
import { bindCollation } from './columns.ts';
import { command } from './command.ts';
import { requireTablespace } from './options.ts';
import { bindStorageParameters } from './storage-parameters.ts';

export function bindCreateIndex(node: IndexStmt, session: Session): Command {
  const method = node.accessMethod as IndexMethod;
  if (!Object.hasOwn(indexMethodIds, method)) throw unsupported(`index method "${method}"`);
  const storage = ['accessMethod', 'options', 'tableSpace'];
  const parts = ['idxname', 'relation', 'indexParams', 'whereClause', 'unique', 'if_not_exists'];
  rejectUnknown(
    node,
    [...parts, ...storage, 'indexIncludingParams', 'nulls_not_distinct', 'concurrent'],
    'CREATE INDEX',
  );
  requireTablespace(node.tableSpace);

  const definition: IndexDefinition = {
    name: node.idxname,
    method: method === 'btree' ? undefined : method,
    parameters: bindStorageParameters(node.options, method),
    unique: node.unique ?? false,
    nullsEqual: node.nulls_not_distinct,
    building: node.concurrent,
    keys: bodies(node.indexParams, 'IndexElem').map((key) => bindIndexKey(key, session)),
    included:
      node.indexIncludingParams && bodies(node.indexIncludingParams, 'IndexElem').map(includedName),
    predicate: bindPredicate(node.whereClause, session),
  };
  const table = qualifiedName(node.relation ?? {});
  const ifNotExists = node.if_not_exists ?? false;
  const add = command('CREATE INDEX', () => createIndex(session, table, definition, ifNotExists));
  if (!node.concurrent) return add;
  return {
    name: 'CREATE INDEX CONCURRENTLY',
    writes: true,
    standsAlone: true,
    *run(): Task<CommandResult> {
      yield* createIndexConcurrently(session, table, () => add.run(session));
      return { tag: add.name };
    },
  };
}

function includedName({ name }: IndexElem): string {
  if (name !== undefined) return name;
  throw new SqlError('0A000', 'expressions are not supported in included columns');
}

function bindIndexKey(node: IndexElem, session: Session): IndexKeyDefinition {
  const handled = ['name', 'expr', 'ordering', 'nulls_ordering', 'opclass', 'collation'];
  rejectUnknown(node, handled, 'an index key');
  const { opclass, collation } = node;
  const expr = node.expr ?? { ColumnRef: { fields: [{ String: { sval: node.name } }] } };
  const word = defaultColumnName(expr);
  const descending = node.ordering === 'SORTBY_DESC';
  const nulls = node.nulls_ordering;
  return {
    name: word === '?column?' ? 'expr' : word,
    operatorClass: opclass && withoutExtensionSchema(builtinName(opclass)),
    collation: collation && builtinName(collation),
    descending,
    nullsFirst: nulls === 'SORTBY_NULLS_DEFAULT' ? descending : nulls === 'SORTBY_NULLS_FIRST',
    expression: (table) => {
      const expression = bindTableExpression(session, expr, table, 'index expressions');
      if (collation) bindCollation(collation, expression.type);
      return expression;
    },
  };
}

function bindPredicate(node: Node | undefined, session: Session): IndexDefinition['predicate'] {
  return node && ((table) => bindTableExpression(session, node, table, 'index predicates'));
}

export function bindExclusion(node: Constraint, session: Session): ExclusionDefinition {
  const handled = ['contype', 'conname', 'exclusions', 'access_method', 'where_clause', 'options'];
  rejectUnknown(node, handled, 'an exclusion constraint');
  if (node.access_method !== 'gist')
    throw unsupported('an exclusion constraint without USING gist');
  const keys = (node.exclusions ?? []).map(items).map(([key, operator]) => ({
    ...bindIndexKey(bodies([key], 'IndexElem')[0], session),
    operator: withoutExtensionSchema(builtinName(items(operator)), () => true),
  }));
  return {
    kind: 'exclusion',
    constraint: 'exclusion',
    name: node.conname,
    method: 'gist',
    unique: false,
    keys,
    parameters: bindStorageParameters(node.options, 'gist'),
    predicate: bindPredicate(node.where_clause, session),
  };
}
