import { Fiber, type Task } from '../../txn/task.ts';
import type { Counters } from './counters.ts';
import type { TableStatistics } from './descriptors.ts';

/** Smaller tables are planned alike. */
const notableRows = 64;
/** Deletions may yet be rolled back, so without ANALYZE a table shrinks only by this factor. */
const shrinkFactorMax = 16;

interface Tally {
  rows: number;
  rowsMin: number;
  /** What cached plans and the stored record go by. */
  published: TableStatistics;
}

export function statisticsRecord(keyspace: number): string {
  return `statistics ${keyspace}`;
}

/**
 * Estimates for the planner. They belong to a keyspace, so they follow a TRUNCATE and its rollback
 * by themselves. Writers keep the row count current; whenever it has doubled or halved it is stored
 * and plans are made anew.
 */
export class Statistics {
  readonly #counters: Counters;
  readonly #onChange: () => void;
  readonly #tallies = new Map<number, Tally>();

  constructor(counters: Counters, onChange: () => void) {
    this.#counters = counters;
    this.#onChange = onChange;
  }

  /** Undefined for a small table that was never analysed. */
  get(keyspace: number): TableStatistics | undefined {
    if (this.#counters.get(statisticsRecord(keyspace)) === undefined) return undefined;
    return current(this.#tally(keyspace));
  }

  *set(keyspace: number, statistics: TableStatistics): Task<void> {
    const { rows } = statistics;
    this.#tallies.set(keyspace, { rows, rowsMin: rows / shrinkFactorMax, published: statistics });
    const name = statisticsRecord(keyspace);
    yield* this.#counters.update(name, () => JSON.stringify(statistics), this.#onChange);
  }

  noteWrites(keyspace: number, rowDelta: number): void {
    const tally = this.#tally(keyspace);
    const rows = (tally.rows = Math.max(tally.rows + rowDelta, tally.rowsMin));
    const before = tally.published.rows;
    if (rows < before * 2 + notableRows && rows > before / 2 - notableRows) return;
    const rowsMin = Math.max(tally.rowsMin, rows / shrinkFactorMax);
    // An estimate is not worth failing the writer for; a broken log stops the node by itself.
    new Fiber(queueMicrotask).run(this.set(keyspace, current(tally)), () => {});
    this.#tally(keyspace).rowsMin = rowsMin;
  }

  forget(keyspace: number): void {
    this.#tallies.delete(keyspace);
    this.#counters.discard(statisticsRecord(keyspace));
  }

  #tally(keyspace: number): Tally {
    let tally = this.#tallies.get(keyspace);
    if (!tally) {
      const stored = this.#counters.get(statisticsRecord(keyspace));
      const published: TableStatistics = stored ? JSON.parse(stored) : { rows: 0, distinct: [] };
      tally = { rows: published.rows, rowsMin: published.rows / shrinkFactorMax, published };
      this.#tallies.set(keyspace, tally);
    }
    return tally;
  }
}

/** As in PostgreSQL, a column with over a tenth of its values distinct grows with the table. */
function current({ rows, published }: Tally): TableStatistics {
  const growth = rows / Math.max(published.rows, 1);
  const distinct = published.distinct.map((count) =>
    Math.ceil(Math.min(count * 10 > published.rows ? count * growth : count, rows)),
  );
  return { rows: Math.round(rows), distinct };
}
