import type { MergeStmt, MergeWhenClause } from '@pgsql/types';
import { Privilege } from '../access/privileges.ts';
import { SqlError, unsupported } from '../errors.ts';
import { bindCondition, bindExpression } from './bind-expression.ts';
import { beside, bindFrom } from './bind-from.ts';
import { rowMaker } from './bind-insert.ts';
import { bindWith } from './bind-with.ts';
import { bindAssignments, bindTarget, type Write } from './bind-write.ts';
import type { RowAction, Scan } from './relation.ts';
import { inClause, innerScope, namesOf, type Scope } from './scope.ts';
import { bodies, rejectUnknown } from './syntax.ts';

export function bindMerge(node: MergeStmt, outer: Scope): Write {
  const { sourceRelation, joinCondition } = node;
  rejectUnknown(
    node,
    ['relation', 'sourceRelation', 'joinCondition', 'mergeWhenClauses', 'withClause'],
    'MERGE',
  );
  if (node.withClause?.recursive)
    throw new SqlError('42601', 'WITH RECURSIVE is not supported for MERGE statement');
  const withScope = bindWith(node.withClause, outer);
  const { scan: target, source: names } = bindTarget('MERGE', node.relation ?? {}, withScope);
  const source = bindFrom(sourceRelation && [sourceRelation], withScope);
  const both = innerScope(withScope, beside(namesOf(names), source), 'MERGE');
  const condition = bindCondition(joinCondition, inClause(both, 'JOIN conditions'), 'JOIN/ON');
  const clauses = bodies(node.mergeWhenClauses, 'MergeWhenClause');
  const actions = clauses.map((clause, index) => {
    if (
      clauses.slice(0, index).some((one) => one.matchKind === clause.matchKind && !one.condition)
    ) {
      throw new SqlError(
        '42601',
        'unreachable WHEN clause specified after unconditional WHEN clause',
      );
    }
    if (clause.matchKind === 'MERGE_WHEN_NOT_MATCHED_BY_SOURCE')
      throw unsupported('WHEN NOT MATCHED BY SOURCE');
    const matched = clause.matchKind === 'MERGE_WHEN_MATCHED';
    return bindAction(
      clause,
      matched,
      target,
      matched ? both : innerScope(withScope, source, 'MERGE'),
    );
  });
  const type = actions.every((action) => action.matched) ? 'inner' : 'left';
  const input = { kind: 'join', type, left: source.relation, right: target, condition } as const;
  const relation = { kind: 'modify', verb: 'MERGE', target, input, actions } as const;
  return { verb: 'MERGE', relation, columns: [], returnsRows: false };
}

function bindAction(
  clause: MergeWhenClause,
  matched: boolean,
  target: Scan,
  scope: Scope,
): RowAction {
  const condition = bindCondition(
    clause.condition,
    inClause(scope, 'MERGE WHEN conditions'),
    'WHEN',
  );
  const { needs } = scope.statement;
  const when = { matched, condition };
  switch (clause.commandType) {
    case 'CMD_UPDATE':
      return {
        ...when,
        effect: 'update',
        newRow: bindAssignments(clause.targetList, target, scope),
      };
    case 'CMD_INSERT': {
      const nodes = clause.values ?? [];
      const values = nodes.map((node) =>
        'SetToDefault' in node ? undefined : bindExpression(node, scope),
      );
      const newRow = rowMaker(target, scope, clause.targetList, clause.override)(values, nodes);
      return { ...when, effect: 'insert', newRow };
    }
    case 'CMD_DELETE':
      needs.use(target, Privilege.delete);
      return { ...when, effect: 'delete' };
    default:
      needs.use(target, Privilege.select);
      return { ...when, effect: 'nothing' };
  }
}
