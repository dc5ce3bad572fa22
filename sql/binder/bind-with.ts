import type { CommonTableExpr, SelectStmt, WithClause } from '@pgsql/types';
import { SqlError } from '../errors.ts';
import { noModifier } from '../types/type.ts';
import { renamed } from './bind-from.ts';
import { bindQuery, bindSelectStatement, requireSameWidth } from './bind-query.ts';
import { bindWrite } from './bind-write.ts';
import { coerce, requireOrdering, settled, unify } from './coerce.ts';
import { idsOf, isVolatileRelation } from './relation-tools.ts';
import type { CommonTable, Relation } from './relation.ts';
import { innerScope, noNames, type NamedColumn, type Query, type Scope } from './scope.ts';
import { bodies, rejectUnknown } from './syntax.ts';

type Read = (location?: number) => Query;

/** The scope in which the statement sees its WITH queries. */
export function bindWith(clause: WithClause | undefined, outer: Scope): Scope {
  if (!clause) return outer;
  const commonTables = new Map<string, Read>();
  const scope = { ...innerScope(outer, noNames, outer.clause), commonTables };
  const definitions = bodies(clause.ctes, 'CommonTableExpr');
  for (const [index, { ctename = '', location }] of definitions.entries()) {
    if (definitions.findIndex((other) => other.ctename === ctename) === index) continue;
    const message = `WITH query name "${ctename}" specified more than once`;
    throw new SqlError('42712', message, { location });
  }
  const reads = new Map<CommonTableExpr, Read | undefined>();
  const define = (definition: CommonTableExpr): Read => {
    if (!reads.has(definition)) {
      reads.set(definition, undefined);
      reads.set(definition, bindDefinition(definition, clause.recursive ?? false, scope));
    }
    const read = reads.get(definition);
    if (read) return read;
    const { ctename, location } = definition;
    const form = 'non-recursive-term UNION [ALL] recursive-term';
    throw new SqlError('42P19', `recursive query "${ctename}" does not have the form ${form}`, {
      location,
    });
  };
  const publish = (definition: CommonTableExpr): void => {
    commonTables.set(definition.ctename ?? '', (location) => define(definition)(location));
  };
  // Under RECURSIVE each query sees all the others, otherwise only the earlier ones.
  if (clause.recursive) definitions.forEach(publish);
  for (const definition of definitions) {
    define(definition);
    publish(definition);
  }
  return scope;
}

function bindDefinition(definition: CommonTableExpr, recursive: boolean, scope: Scope): Read {
  rejectUnknown(definition, ['ctename', 'aliascolnames', 'ctematerialized', 'ctequery'], 'WITH');
  const { ctename, ctequery, location } = definition;
  const { statement } = scope;
  if (ctequery && 'MergeStmt' in ctequery) {
    throw new SqlError('0A000', 'MERGE not supported in WITH query', { location });
  }
  const write = ctequery && bindWrite(ctequery, scope);
  if (write && !statement.topLevelTables.includes(definition)) {
    const message = 'WITH clause containing a data-modifying statement must be at the top level';
    throw new SqlError('0A000', message, { location });
  }
  const select = ctequery && 'SelectStmt' in ctequery ? ctequery.SelectStmt : undefined;
  const query =
    write ??
    (recursive && select?.op === 'SETOP_UNION'
      ? bindRecursion(definition, select, scope)
      : bindQuery(ctequery, scope));
  const named = renamed(query.columns, definition.aliascolnames, `WITH query "${ctename}"`);
  const projection = statement.project(
    query.relation,
    named.map((column) => settled(column.expression)),
  );
  const inlinable =
    definition.ctematerialized !== 'CTEMaterializeAlways' &&
    !isVolatileRelation(projection.relation);
  const table: CommonTable = { ...projection, inlinable, references: 0 };
  if (write) statement.writingTables.push(table);
  return (at) => {
    if (write && !write.returnsRows) {
      const message = `WITH query "${ctename}" does not have a RETURNING clause`;
      throw new SqlError('0A000', message, { location: at });
    }
    table.references++;
    const like = named.map((column, index) => ({ ...column, expression: table.columns[index] }));
    return freshColumns(like, scope, (ids) => ({ kind: 'commonScan', table, ids }));
  };
}

function freshColumns(
  like: readonly NamedColumn[],
  { statement }: Scope,
  source: (ids: number[]) => Relation,
): Query {
  const references = like.map((column) => statement.newColumn(column.expression));
  const columns = like.map((column, index) => ({ ...column, expression: references[index] }));
  return { relation: source(idsOf(references)), columns };
}

function bindRecursion(definition: CommonTableExpr, select: SelectStmt, outer: Scope): Query {
  const { ctename = '', aliascolnames } = definition;
  const { larg = {}, rarg = {}, all = false } = select;
  const scope = bindWith(select.withClause, outer);
  const { statement } = scope;
  const first = bindSelectStatement(larg, scope);
  const named = renamed(first.columns, aliascolnames, `WITH query "${ctename}"`).map(
    ({ name, expression }) => ({ name, expression: settled(expression) }),
  );
  const workId = statement.newId();
  let references = 0;
  const readWork: Read = (location) => {
    if (references++ > 0) {
      const message = `recursive reference to query "${ctename}" must not appear more than once`;
      throw new SqlError('42P19', message, { location });
    }
    return freshColumns(named, scope, (ids) => ({ kind: 'workScan', workId, ids }));
  };
  const commonTables = new Map([[ctename, readWork]]);
  const next = bindSelectStatement(rarg, { ...innerScope(scope, noNames, 'WITH'), commonTables });
  if (references === 0) return bindSelectStatement(select, outer);
  if (select.sortClause || select.limitCount || select.limitOffset || select.lockingClause) {
    throw new SqlError(
      '0A000',
      'ORDER BY, LIMIT and FOR UPDATE in a recursive query are not implemented',
    );
  }
  requireSameWidth(first, next, 'UNION');
  const steps = named.map(({ expression }, index) => {
    const given = next.columns[index].expression;
    const { type } = unify([expression, given], 'UNION', undefined);
    const step = coerce(given, type, noModifier, 'implicit');
    if (step && type === expression.type) return step;
    throw new SqlError(
      '42804',
      `recursive query "${ctename}" column ${index + 1} has type ${expression.type.displayName} ` +
        `in non-recursive term but type ${type.displayName} overall`,
      { hint: 'Cast the output of the non-recursive term to the correct type.' },
    );
  });
  const columns = steps.map(({ type }) => statement.newColumn({ type }));
  if (!all) for (const { type } of columns) requireOrdering(type, 'equality');
  const initial = statement.project(
    first.relation,
    named.map((column) => column.expression),
  );
  const step = statement.project(next.relation, steps);
  return {
    relation: { kind: 'recursion', all, initial, step, columns, workId },
    columns: named.map(({ name }, index) => ({ name, expression: columns[index] })),
  };
}
