import type { ExplainStmt, IntoClause, Node, SelectStmt } from '@pgsql/types';
import { SqlError } from '../errors.ts';
import type { ResultColumn } from '../session/client.ts';
import { jsonType, textType, unknownType } from '../types/builtin.ts';
import { noModifier } from '../types/type.ts';
import { bindExplainOptions, type ExplainOptions } from './bind-explain.ts';
import { bindQuery } from './bind-query.ts';
import { bindWrite, type WriteVerb } from './bind-write.ts';
import { settled } from './coerce.ts';
import type { Projection } from './relation.ts';
import { type NamedColumn, rootScope, type Scope } from './scope.ts';
import type { StatementContext } from './statement-context.ts';
import { bodies } from './syntax.ts';

export interface BoundStatement extends Projection {
  readonly verb: WriteVerb | 'SELECT' | 'EXPLAIN';
  readonly explain?: ExplainOptions;
  /** Undefined for a write without RETURNING. */
  readonly resultColumns: readonly ResultColumn[] | undefined;
}

/** In a set operation, INTO stands in the first branch. */
export function intoClauseOf(select: SelectStmt): IntoClause | undefined {
  let first = select;
  while (first.larg) first = first.larg;
  return first.intoClause;
}

/** Whether the statement is one that is planned, rather than a command. */
export function isQuery(node: Node): boolean {
  if ('SelectStmt' in node) return !intoClauseOf(node.SelectStmt);
  return (
    'ExplainStmt' in node ||
    'MergeStmt' in node ||
    'InsertStmt' in node ||
    'UpdateStmt' in node ||
    'DeleteStmt' in node
  );
}

/** What a function has to say about a statement of its body. */
interface Setting {
  readonly scope?: Scope;
  readonly reshape?: (columns: readonly NamedColumn[]) => NamedColumn[];
}

export function bindStatement(
  node: Node,
  statement: StatementContext,
  { scope = rootScope(statement), reshape }: Setting = {},
): BoundStatement {
  if ('ExplainStmt' in node) return bindExplain(node.ExplainStmt, statement);
  const { withClause } = Object.values(node)[0] as Pick<SelectStmt, 'withClause'>;
  statement.topLevelTables = bodies(withClause?.ctes, 'CommonTableExpr');
  const write = bindWrite(node, scope);
  const query = write ?? bindQuery(node, scope);
  const columns =
    reshape?.(
      query.columns.map((column) => ({ ...column, expression: settled(column.expression) })),
    ) ?? query.columns;
  const expressions = columns.map((column) => settled(column.expression));
  const untyped = statement.slots.parameterTypes.indexOf(unknownType);
  if (untyped >= 0) {
    throw new SqlError('42P18', `could not determine data type of parameter $${untyped + 1}`);
  }
  const resultColumns = columns.map(({ name, origin }, index) => ({
    name,
    type: expressions[index].type,
    modifier: expressions[index].modifier ?? noModifier,
    tableId: origin?.tableId ?? 0,
    columnNumber: origin?.columnNumber ?? 0,
  }));
  return {
    ...statement.project(query.relation, expressions),
    verb: write?.verb ?? 'SELECT',
    resultColumns: write?.returnsRows === false ? undefined : resultColumns,
  };
}

function bindExplain(node: ExplainStmt, statement: StatementContext): BoundStatement {
  const explain = bindExplainOptions(node, statement.session.format);
  const bound = bindStatement(node.query as Node, statement);
  if (!explain.analyze) statement.writes = undefined;
  // Its measurements are kept with the plan, so two sessions cannot share that.
  statement.slots.shareable = false;
  const type = explain.json ? jsonType : textType;
  const column = { name: 'QUERY PLAN', type, modifier: noModifier, tableId: 0, columnNumber: 0 };
  return { ...bound, verb: 'EXPLAIN', explain, resultColumns: [column] };
}
