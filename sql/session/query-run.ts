import type { Task } from '../../txn/task.ts';
import { Execution, type Nesting } from '../executor/execution.ts';
import { batchRows, type Operator } from '../executor/operator.ts';
import type { Value } from '../types/type.ts';
import type { CompiledQuery } from './compiled-query.ts';
import type { Session } from './session.ts';

/** One run of a query whose tables are locked, from its snapshot to its last check. */
export class QueryRun {
  readonly query: CompiledQuery;
  readonly rows: Operator;
  readonly execution: Execution;

  constructor(
    session: Session,
    query: CompiledQuery,
    slotValues: readonly Value[],
    nesting?: Nesting,
  ) {
    if (query.writes) session.block.requireWritable(query.writes);
    session.txn.dependOn(session.catalog.changedAt);
    query.requirePrivileges(session);
    session.block.used = true;
    this.query = query;
    this.execution = new Execution(
      session,
      session.transaction,
      slotValues,
      query.readsOneKey && !nesting,
      nesting,
    );
    this.execution.query = query;
    this.rows = query.open(this.execution);
  }

  /** Call once `rows` has ended. */
  finish(): Task<void> {
    return this.query.sideEffects.length > 0 ? this.#finishWrites() : this.execution.finish();
  }

  *#finishWrites(): Task<void> {
    for (const open of this.query.sideEffects) {
      const writes = open(this.execution);
      while ((yield* writes.next(batchRows)).length > 0);
    }
    yield* this.execution.finish();
  }
}
