import type { Task } from '../../txn/task.ts';
import type { Row } from '../types/type.ts';
import type { Execution } from './execution.ts';
import type { Operator } from './operator.ts';

/** One run of a WITH query, read only as far as its furthest reader has got. */
export interface SharedRows {
  readonly source: Operator;
  readonly rows: Row[];
}

export class SharedScanOperator implements Operator {
  readonly #shared: SharedRows;
  readonly #execution: Execution;
  #position = 0;

  constructor(shared: SharedRows, execution: Execution) {
    this.#shared = shared;
    this.#execution = execution;
  }

  *next(limit: number): Task<Row[]> {
    const { source, rows } = this.#shared;
    if (this.#position === rows.length) {
      const more = yield* source.next(limit);
      rows.push(...more);
      this.#execution.checkMemory(more.length);
    }
    const batch = rows.slice(this.#position, this.#position + limit);
    this.#position += batch.length;
    const pause = this.#execution.pauseAfter(batch.length);
    if (pause) yield pause;
    return batch;
  }
}
