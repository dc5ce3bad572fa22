/** UPDATE, DELETE and MERGE. Each gives the rows that it wrote, to be counted or returned. */
import type { LockOutcome } from '../../txn/api.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { isVolatile } from '../binder/expression-tools.ts';
import type { Modify } from '../binder/relation.ts';
import { SqlError } from '../errors.ts';
import type { Plan, Rechecked } from '../planner/plan.ts';
import type { Row } from '../types/type.ts';
import { valueOf } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import type { Opener } from './operator.ts';
import { compileRechecks } from './recheck.ts';
import { concurrentChange, RowwiseOperator, StoredPart } from './row-locker.ts';

export function compileModify(plan: Rechecked<Modify<Plan>>, compiler: Compiler): Opener {
  const { layout } = plan.input;
  const input = compiler.plan(plan.input);
  const writer = compiler.writer(plan.target.table);
  const part = new StoredPart(plan.target, layout);
  const recheck = compileRechecks(plan.rechecks, layout, compiler);
  const isMerge = plan.verb === 'MERGE';
  const actions = plan.actions.map((action) => ({
    ...action,
    condition: compiler.expression(action.condition, layout),
    newRow: action.newRow && compiler.row(action.newRow, layout),
  }));
  type Action = (typeof actions)[number];

  function* choose(row: Row, execution: Execution): Task<Action | undefined> {
    for (const action of actions) {
      if (action.matched !== (part.key(row) !== null)) continue;
      if ((yield* valueOf(action.condition, row, execution)) === true) return action;
    }
    return undefined;
  }

  /** The row to start again with, after the snapshot's version turned out not to be the newest. */
  function* newest(row: Row, outcome: LockOutcome, execution: Execution): Task<Row | undefined> {
    if (outcome.kind === 'rewritten') {
      if (!isMerge) return undefined;
      throw new SqlError('21000', 'MERGE command cannot affect row a second time', {
        hint: 'Ensure that not more than one source row matches any one target row.',
      });
    }
    if (execution.transaction.isolation !== 'read committed') {
      throw concurrentChange(outcome.kind === 'deleted' ? 'delete' : 'update');
    }
    if (outcome.kind !== 'changed') return isMerge ? part.without(row) : undefined;
    const changed = part.withVersion(row, outcome);
    return (yield* recheck(changed, row, execution)) ? changed : undefined;
  }

  function* modify(seen: Row, execution: Execution): Task<Row | undefined> {
    const { transaction, snapshot } = execution;
    let row: Row | undefined = seen;
    let held: RowLockMode | undefined;
    let isOwn = false;
    while (row) {
      const action: Action | undefined = isMerge ? yield* choose(row, execution) : actions[0];
      if (!action || action.effect === 'nothing') break;
      const { newRow }: Action = action;
      const newValues: Row | undefined = newRow?.suspends
        ? yield* newRow.evaluate(row, execution)
        : newRow?.evaluate(row, execution);
      if (newValues && action.effect === 'insert') {
        yield* writer.insert(execution, newValues);
        return row;
      }
      const key = part.key(row);
      const oldValues = part.values(row);
      const mode: RowLockMode = newValues
        ? writer.updateLockMode(oldValues, newValues)
        : RowLockMode.update;
      if (held === undefined) {
        const outcome: LockOutcome = yield* transaction.lockRow(key, mode, true, snapshot);
        held = mode;
        if (outcome.kind !== 'unchanged') {
          row = yield* newest(row, outcome, execution);
          continue;
        }
        isOwn = outcome.own === true;
      } else if (mode > held) yield* transaction.lockLatest(key, mode);
      if (newValues) yield* writer.update(execution, key, oldValues, newValues, isOwn);
      else yield* writer.delete(execution, key, oldValues);
      return newValues ? part.withValues(row, newValues) : row;
    }
    return undefined;
  }

  /** Every row that reaches an UPDATE or a DELETE is locked, in this mode at least. */
  function lockAhead(rows: Row[], { transaction, snapshot }: Execution): Task<void> {
    const mode = actions[0].newRow ? RowLockMode.noKeyUpdate : RowLockMode.update;
    const keys = rows.map((row) => part.key(row));
    return transaction.lockAhead(keys, mode, snapshot);
  }
  const prepare = isMerge ? undefined : lockAhead;
  const certainMode = certainLockMode(plan, writer.keyColumns);
  return (execution) => {
    const { transaction, snapshot, readsOneKey } = execution;
    if (readsOneKey && certainMode !== undefined) transaction.lockOnRead(snapshot, certainMode);
    return new RowwiseOperator(input(execution), modify, execution, prepare);
  };
}

/** The lock that each row read will get whatever it holds, with no side effect in between. */
function certainLockMode(
  plan: Modify<Plan>,
  keyColumns: readonly number[],
): RowLockMode | undefined {
  if (plan.verb === 'MERGE' || plan.input.kind !== 'tableScan') return undefined;
  const [{ newRow }] = plan.actions;
  if (!newRow) return RowLockMode.update;
  const keepsKeys = keyColumns.every((position) => {
    const value = newRow[position];
    return value.kind === 'column' && value.id === plan.target.columns[position].id;
  });
  return keepsKeys && !newRow.some(isVolatile) ? RowLockMode.noKeyUpdate : undefined;
}
