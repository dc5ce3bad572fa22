/** INSERT and its ON CONFLICT. Gives the rows that it wrote, to be counted or returned. */
import type { Key } from '../../engine/bytes.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { idsOf } from '../binder/relation-tools.ts';
import type { Insert, OnConflict } from '../binder/relation.ts';
import { SqlError } from '../errors.ts';
import type { Plan } from '../planner/plan.ts';
import { wholeRowDecoder } from '../storage/row-codec.ts';
import type { TableWriter } from '../storage/table-writer.ts';
import type { Row } from '../types/type.ts';
import { valueOf } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import type { Opener, Operator } from './operator.ts';
import { concurrentChange, RowwiseOperator } from './row-locker.ts';

type RowWork = (row: Row, execution: Execution) => Task<Row | undefined>;

export function compileInsert(plan: Insert<Plan>, compiler: Compiler): Opener {
  const source = compiler.plan(plan.source);
  const writer = compiler.writer(plan.target.table);
  if (plan.onConflict) {
    const upsert = compileUpsert(plan, plan.onConflict, writer, compiler);
    return (execution) => new RowwiseOperator(source(execution), upsert, execution);
  }
  // Loaded rows are visible at once, so a statement that also reads the table must not load it.
  const mayLoad = plan.source.kind !== 'values' && compiler.usesOnce(plan.target.table);
  return (execution) => new InsertOperator(source(execution), writer, mayLoad, execution);
}

class InsertOperator implements Operator {
  readonly #source: Operator;
  readonly #writer: TableWriter;
  readonly #mayLoad: boolean;
  readonly #execution: Execution;

  constructor(source: Operator, writer: TableWriter, mayLoad: boolean, execution: Execution) {
    this.#source = source;
    this.#writer = writer;
    this.#mayLoad = mayLoad;
    this.#execution = execution;
  }

  get ended(): boolean {
    return this.#source.ended === true;
  }

  *next(limit: number): Task<Row[]> {
    const rows = yield* this.#source.next(limit);
    if (rows.length > 0) yield* this.#writer.insertMany(this.#execution, rows, this.#mayLoad);
    return rows;
  }
}

function compileUpsert(
  { target }: Insert<Plan>,
  { arbiters, update }: OnConflict,
  writer: TableWriter,
  compiler: Compiler,
): RowWork {
  if (!update) {
    return function* (row, execution) {
      const taken = yield* writer.tryInsert(execution, row, arbiters);
      if (taken === undefined) return row;
      if (execution.transaction.isolation !== 'read committed')
        yield* requireSeen(taken, execution);
      return undefined;
    };
  }
  const layout = [...idsOf(target.columns), ...update.excludedIds];
  const condition = compiler.expression(update.condition, layout);
  const assigned = compiler.row(update.newRow, layout);
  const decode = wholeRowDecoder(target.table);
  const result = (row: Row, updated: boolean): Row =>
    update.updatedId === undefined ? row : [...row, updated];
  return function* (row, execution) {
    const { transaction, snapshot } = execution;
    let lockedKey: Key | undefined;
    for (;;) {
      const key = yield* writer.tryInsert(execution, row, arbiters);
      if (key === undefined) return result(row, false);
      const stored = yield* transaction.lockLatest(key, update.mode, 'same row');
      if (stored === undefined && transaction.isolation === 'read committed') continue;
      const outcome = yield* transaction.lockRow(key, update.mode, true, snapshot);
      const { kind } = outcome;
      if (stored === undefined) throw concurrentChange(kind === 'deleted' ? 'delete' : 'update');
      if (kind === 'rewritten') {
        throw new SqlError(
          '21000',
          'ON CONFLICT DO UPDATE command cannot affect row a second time',
          {
            hint: 'Ensure that no rows proposed for insertion within the same command have duplicate constrained values.',
          },
        );
      }
      if (kind !== 'unchanged' && lockedKey !== key) {
        if (transaction.isolation !== 'read committed') throw concurrentChange('update');
        // It may have stopped conflicting while its lock was awaited. Now it cannot change again.
        lockedKey = key;
        continue;
      }
      const oldValues = decode(stored);
      const both = [...oldValues, ...row];
      if ((yield* valueOf(condition, both, execution)) !== true) return undefined;
      const newValues = yield* valueOf(assigned, both, execution);
      yield* writer.update(
        execution,
        key,
        oldValues,
        newValues,
        kind === 'unchanged' && outcome.own,
      );
      return result(newValues, true);
    }
  };
}

/** A transaction with one snapshot must not be held back by a row version that it cannot see. */
function* requireSeen(key: Key, { transaction, snapshot }: Execution): Task<void> {
  const before = transaction.savepoint();
  const outcome = yield* transaction.lockRow(key, RowLockMode.keyShare, false, snapshot);
  const { kind } = outcome;
  yield* transaction.rollbackTo(before);
  transaction.release(before);
  const unseen = kind === 'busy' && outcome.newer !== undefined;
  if (unseen || kind === 'changed' || kind === 'deleted') throw concurrentChange('update');
}
