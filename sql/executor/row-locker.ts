/**
 * Locks the stored rows behind a result row. Under READ COMMITTED, one that was changed since the
 * snapshot is replaced by its newest version, and the statement's conditions are tried again.
 */
import type { Bytes, Key } from '../../engine/bytes.ts';
import type { BusyVersion, LockOutcome, Reader } from '../../txn/api.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import type { Task } from '../../txn/task.ts';
import type { ColumnId } from '../binder/expression.ts';
import type { Lock, Scan } from '../binder/relation.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import type { Plan, Rechecked } from '../planner/plan.ts';
import { wholeRowDecoder } from '../storage/row-codec.ts';
import { tableWriter } from '../storage/table-writer.ts';
import type { Row } from '../types/type.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import { indexesIn, type Opener, type Operator } from './operator.ts';
import { RowPace } from './row-pace.ts';
import { compileRechecks } from './recheck.ts';

export function concurrentChange(change: 'update' | 'delete'): SqlError {
  return new SqlError('40001', `could not serialize access due to concurrent ${change}`);
}

/** Where one table's row lies within the rows of a plan. */
export class StoredPart {
  readonly #indexes: readonly number[];
  readonly #keyIndex: number;
  readonly #decode: (bytes: string) => Row;

  constructor(scan: Scan, layout: readonly ColumnId[]) {
    this.#indexes = indexesIn(layout, scan.columns);
    this.#keyIndex = layout.indexOf(scan.keyId);
    this.#decode = wholeRowDecoder(scan.table);
  }

  key(row: Row): Key {
    return row[this.#keyIndex] as Key;
  }

  /** The plan must hold all the table's columns. */
  values(row: Row): Row {
    return this.#indexes.map((index) => row[index]);
  }

  withValues(row: Row, values: Row): Row {
    const changed = row.slice();
    for (let position = 0; position < values.length; position++) {
      const index = this.#indexes[position];
      if (index >= 0) changed[index] = values[position];
    }
    return changed;
  }

  /** The row as if an outer join had found no partner in the table. */
  without(row: Row): Row {
    return row.map((value, at) =>
      at === this.#keyIndex || this.#indexes.includes(at) ? null : value,
    );
  }

  withVersion(row: Row, { key, value }: LockOutcome & { kind: 'changed' }): Row {
    const changed = this.withValues(row, this.#decode(value));
    changed[this.#keyIndex] = key;
    return changed;
  }
}

/** Whether the newest version has the snapshot's values in every unique column. */
export function* keepsKeys(
  execution: Execution,
  table: TableDescriptor,
  key: Key,
  newest: { readonly key: Key; readonly value: Bytes },
  snapshot: Reader = execution.snapshot,
): Task<boolean> {
  const seen = newest.key === key ? yield* snapshot.get(key) : undefined;
  if (seen === undefined) return false;
  const decode = wholeRowDecoder(table);
  const writer = tableWriter(execution.session.catalog, table);
  return writer.updateLockMode(decode(seen), decode(newest.value)) !== RowLockMode.update;
}

/**
 * NOWAIT and SKIP LOCKED apply to the version that the snapshot shows. In PostgreSQL a key share lock
 * gets that one past an update of other columns, and then waits for the later ones in any case.
 */
function* isPastVersion(
  scan: Scan,
  key: Key,
  { newer, updatedFirst }: BusyVersion,
  execution: Execution,
): Task<boolean> {
  if (newer === undefined) return updatedFirst === true;
  if (yield* keepsKeys(execution, scan.table, key, { key, value: newer })) return true;
  if (execution.transaction.isolation === 'read committed') return false;
  throw concurrentChange('update');
}

export function compileLock(plan: Rechecked<Lock<Plan>>, compiler: Compiler): Opener {
  const { layout } = plan.input;
  const input = compiler.plan(plan.input);
  const recheck = compileRechecks(plan.rechecks, layout, compiler);
  const targets = plan.targets.map((one) => ({ ...one, part: new StoredPart(one.scan, layout) }));

  function* lock(seen: Row, execution: Execution): Task<Row | undefined> {
    const { transaction, snapshot } = execution;
    let row = seen;
    for (const { part, scan, mode, policy } of targets) {
      const key = part.key(row);
      const isWeakest = mode === RowLockMode.keyShare;
      let outcome = yield* transaction.lockRow(
        key,
        mode,
        policy === 'wait' && !isWeakest,
        snapshot,
      );
      // A key share lock does not conflict with an update of other columns, unless FOR UPDATE came first.
      let passesUpdates = isWeakest;
      if (isWeakest && outcome.kind === 'busy') {
        passesUpdates = yield* isPastVersion(scan, key, outcome, execution);
        if (passesUpdates || policy === 'wait')
          outcome = yield* transaction.lockRow(key, mode, true, snapshot);
      }
      if (outcome.kind === 'unchanged') continue;
      if (outcome.kind === 'busy' && policy === 'nowait') {
        throw new SqlError(
          '55P03',
          `could not obtain lock on row in relation "${scan.table.name}"`,
        );
      }
      if (outcome.kind === 'busy' || outcome.kind === 'rewritten') return undefined;
      const newest = outcome.kind === 'changed' ? part.withVersion(row, outcome) : undefined;
      if (passesUpdates && outcome.kind === 'changed') {
        if (yield* keepsKeys(execution, scan.table, key, outcome)) continue;
      }
      if (transaction.isolation !== 'read committed') throw concurrentChange('update');
      if (!newest) return undefined;
      row = newest;
    }
    return row === seen || (yield* recheck(row, seen, execution)) ? row : undefined;
  }
  return (execution) => new RowwiseOperator(input(execution), lock, execution);
}

/** Does work that may wait on each row, and passes on what that work gives. */
export class RowwiseOperator implements Operator {
  readonly #input: Operator;
  readonly #work: (row: Row, execution: Execution) => Task<Row | undefined>;
  readonly #execution: Execution;
  readonly #pace = new RowPace();
  /** Runs before the work on a batch of several rows. */
  readonly #prepare: ((rows: Row[], execution: Execution) => Task<void>) | undefined;

  constructor(
    input: Operator,
    work: (row: Row, execution: Execution) => Task<Row | undefined>,
    execution: Execution,
    prepare?: (rows: Row[], execution: Execution) => Task<void>,
  ) {
    this.#prepare = prepare;
    this.#input = input;
    this.#work = work;
    this.#execution = execution;
  }

  get ended(): boolean {
    return this.#input.ended === true;
  }

  *next(limit: number): Task<Row[]> {
    const execution = this.#execution;
    const results: Row[] = [];
    while (results.length === 0) {
      const rows = yield* this.#input.next(limit);
      if (rows.length === 0) break;
      if (rows.length > 1 && this.#prepare) yield* this.#prepare(rows, execution);
      for (const row of rows) {
        const result = yield* this.#work(row, execution);
        if (result) results.push(result);
        const pause = this.#pace.pause(execution);
        if (pause) yield pause;
      }
      if (execution.transaction.overBudget) yield* execution.transaction.relieve();
    }
    return results;
  }
}
