import { presentPeers } from '../../txn/cluster/locks/peers.ts';
import type { Mesh } from '../../txn/cluster/mesh-api.ts';
import type { Method } from '../../txn/cluster/network.ts';
import { Fiber, type Task } from '../../txn/task.ts';
import type { Counters } from './counters.ts';
import type { TableStatistics } from './descriptors.ts';

/** Smaller tables are planned alike. */
const notableRows = 64;
/** Deletions may yet be rolled back, so without ANALYZE a table shrinks only by this factor. */
const shrinkFactorMax = 16;

const recordPrefix = 'statistics ';

/** As it is stored. */
interface Estimate extends TableStatistics {
  readonly rowsMin: number;
}

interface Tally {
  /** What cached plans go by. */
  published: Estimate;
  /** The rows that this node has added since. */
  rowDelta: number;
}

const nothingKnown: Estimate = { rows: 0, distinct: [], rowsMin: 0 };

/** A node that misses one only plans with older figures. */
const estimateMethod: Method<{ keyspace: number; estimate: Estimate }> = { name: 'statistics' };

export function statisticsRecord(keyspace: number): string {
  return recordPrefix + keyspace;
}

/**
 * Estimates for the planner. They belong to a keyspace, so they follow a TRUNCATE and its rollback
 * by themselves. Writers keep the row count current; whenever it has doubled or halved it is stored
 * and plans are made anew.
 */
export class Statistics {
  readonly #counters: Counters;
  readonly #mesh: Mesh | undefined;
  readonly #onChange: () => void;
  readonly #tallies = new Map<number, Tally>();

  constructor(counters: Counters, mesh: Mesh | undefined, onChange: () => void) {
    this.#counters = counters;
    this.#mesh = mesh;
    this.#onChange = onChange;
    mesh?.network.receive(estimateMethod, ({ keyspace, estimate }) =>
      this.#publish(keyspace, estimate),
    );
  }

  load(records: ReadonlyMap<string, string>): void {
    for (const [name, record] of records) {
      if (!name.startsWith(recordPrefix)) continue;
      this.#tally(Number(name.slice(recordPrefix.length))).published = JSON.parse(record);
    }
  }

  /** Undefined for a small table that was never analysed. */
  get(keyspace: number): TableStatistics | undefined {
    const tally = this.#tallies.get(keyspace);
    if (!tally || tally.published === nothingKnown) return undefined;
    const { rows, distinct } = grown(tally.published, tally.rowDelta);
    return { rows, distinct };
  }

  *set(keyspace: number, { rows, distinct }: TableStatistics): Task<void> {
    this.#tally(keyspace).rowDelta = 0;
    yield* this.#store(keyspace, () => ({ rows, distinct, rowsMin: rows / shrinkFactorMax }));
  }

  noteWrites(keyspace: number, rowDelta: number): void {
    const tally = this.#tally(keyspace);
    const { rows, rowsMin } = tally.published;
    const delta = (tally.rowDelta = Math.max(tally.rowDelta + rowDelta, rowsMin - rows));
    if (delta < rows + notableRows && -delta < rows / 2 + notableRows) return;
    tally.published = grown(tally.published, delta);
    tally.rowDelta = 0;
    const store = this.#store(keyspace, (stored) => grown(stored, delta));
    // An estimate is not worth failing the writer for; a broken log stops the node by itself.
    new Fiber(queueMicrotask).run(store, () => {});
  }

  forget(keyspace: number): void {
    this.#tallies.delete(keyspace);
  }

  *#store(keyspace: number, change: (stored: Estimate) => Estimate): Task<void> {
    let estimate = nothingKnown;
    yield* this.#counters.update(statisticsRecord(keyspace), (record) => {
      estimate = change(record === undefined ? nothingKnown : JSON.parse(record));
      return JSON.stringify(estimate);
    });
    this.#publish(keyspace, estimate);
    const mesh = this.#mesh;
    if (!mesh) return;
    for (const { id } of presentPeers(mesh.membership)) {
      mesh.network.send(id, estimateMethod, { keyspace, estimate });
    }
  }

  #publish(keyspace: number, estimate: Estimate): void {
    this.#tally(keyspace).published = estimate;
    this.#onChange();
  }

  #tally(keyspace: number): Tally {
    let tally = this.#tallies.get(keyspace);
    if (!tally) this.#tallies.set(keyspace, (tally = { published: nothingKnown, rowDelta: 0 }));
    return tally;
  }
}

/** As in PostgreSQL, a column with over a tenth of its values distinct grows with the table. */
function grown(before: Estimate, rowDelta: number): Estimate {
  const rows = Math.round(Math.max(before.rows + rowDelta, before.rowsMin));
  const growth = rows / Math.max(before.rows, 1);
  const distinct = before.distinct.map((count) =>
    Math.ceil(Math.min(count * 10 > before.rows ? count * growth : count, rows)),
  );
  return { rows, distinct, rowsMin: Math.max(before.rowsMin, rows / shrinkFactorMax) };
}
