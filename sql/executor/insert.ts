/** INSERT and its ON CONFLICT. Gives the rows that it wrote, to be counted or returned. */
import type { Key } from '../../engine/bytes.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import { idsOf } from '../binder/relation-tools.ts';
import type { Insert, OnConflict } from '../binder/relation.ts';
import { SqlError } from '../errors.ts';
import type { Plan } from '../planner/plan.ts';
import { wholeRowDecoder } from '../storage/row-codec.ts';
import { breathe } from '../storage/scan.ts';
import type { InsertProgress } from '../storage/batch-writer.ts';
import { RowBacklog } from '../storage/row-backlog.ts';
import type { TableWriter } from '../storage/table-writer.ts';
import type { Row } from '../types/type.ts';
import { valueOf } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import type { Opener, Operator } from './operator.ts';
import { concurrentChange, RowwiseOperator } from './row-locker.ts';

type RowWork = (row: Row, execution: Execution) => Task<Row | undefined>;

/** The row that stands in an upsert's way. */
interface Conflict {
  readonly values: Row;
  readonly isOwn: boolean;
}

export function compileInsert(plan: Insert<Plan>, compiler: Compiler): Opener {
  const source = compiler.plan(plan.source);
  const writer = compiler.writer(plan.target.table);
  if (plan.onConflict) {
    const upsert = compileUpsert(plan, plan.onConflict, writer, compiler);
    return (execution) => new RowwiseOperator(source(execution), upsert, execution);
  }
  // Loaded rows are visible at once, so a statement that also reads the table must not load it.
  const mayLoad = plan.source.kind !== 'values' && compiler.usesOnce(plan.target.table);
  // Loaded rows show in every snapshot, so also to a statement that is calling this one.
  return (execution) =>
    new InsertOperator(source(execution), writer, mayLoad && !execution.caller, execution);
}

class InsertOperator implements Operator {
  readonly #source: Operator;
  readonly #writer: TableWriter;
  readonly #mayLoad: boolean;
  readonly #progress: InsertProgress;
  readonly #execution: Execution;

  constructor(source: Operator, writer: TableWriter, mayLoad: boolean, execution: Execution) {
    this.#source = source;
    this.#writer = writer;
    this.#mayLoad = mayLoad;
    this.#progress = { row: 0, backlog: mayLoad ? new RowBacklog(execution) : undefined };
    this.#execution = execution;
  }

  get ended(): boolean {
    return this.#source.ended === true && this.#progress.backlog?.isEmpty !== false;
  }

  *next(limit: number): Task<Row[]> {
    const rows = yield* this.#source.next(limit);
    const { batches } = this.#writer;
    const progress = this.#progress;
    if (rows.length > 0) yield* batches.insert(this.#execution, rows, this.#mayLoad, progress);
    if (this.#mayLoad && (rows.length === 0 || this.#source.ended))
      yield* batches.storeBacklog(this.#execution, progress);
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
  const { mode } = update;
  const layout = [...idsOf(target.columns), ...update.excludedIds];
  const condition = compiler.expression(update.condition, layout);
  const assigned = compiler.row(update.newRow, layout);
  const decode = wholeRowDecoder(target.table);
  const result = (row: Row, updated: boolean): Row =>
    update.updatedId === undefined ? row : [...row, updated];

  /** Undefined, and no lock, if the row stopped conflicting while its lock was awaited. */
  function* lockConflict(
    key: Key,
    proposed: Row,
    execution: Execution,
  ): Task<Conflict | undefined> {
    const { transaction, snapshot } = execution;
    const before = transaction.savepoint();
    const stored = yield* transaction.lockLatest(key, mode, 'same row');
    const values = stored === undefined ? undefined : decode(stored);
    const keepsSnapshot = transaction.isolation !== 'read committed';
    const outcome =
      values || keepsSnapshot ? yield* transaction.lockRow(key, mode, true, snapshot) : undefined;
    if (outcome?.kind === 'rewritten') {
      throw new SqlError('21000', 'ON CONFLICT DO UPDATE command cannot affect row a second time', {
        hint: 'Ensure that no rows proposed for insertion within the same command have duplicate constrained values.',
      });
    }
    const isSeen = outcome?.kind === 'unchanged';
    if (keepsSnapshot && !isSeen) {
      throw concurrentChange(!values && outcome?.kind === 'deleted' ? 'delete' : 'update');
    }
    const conflicts =
      values && (isSeen || writer.indexes.collide(execution, arbiters, proposed, values));
    if (!conflicts) yield* transaction.rollbackTo(before);
    transaction.release(before);
    return conflicts ? { values, isOwn: isSeen && outcome.own === true } : undefined;
  }

  return function* (row, execution) {
    // Upserts of one row queue for its lock. Waiting for its writer would wake them all at each commit.
    const hasty = execution.transaction.isolation === 'read committed';
    for (;;) {
      const key = yield* writer.tryInsert(execution, row, arbiters, hasty);
      if (key === undefined) return result(row, false);
      const conflict = yield* lockConflict(key, row, execution);
      if (!conflict) {
        yield* breathe(execution);
        continue;
      }
      const both = [...conflict.values, ...row];
      if ((yield* valueOf(condition, both, execution)) !== true) return undefined;
      const newValues = yield* valueOf(assigned, both, execution);
      yield* writer.update(execution, key, conflict.values, newValues, conflict.isOwn);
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
