/**
 * Makes LMDB's writes for a server that itself runs in a worker thread. Such a thread can be ended at
 * any line, its own threads with it, and lmdb deadlocks if that is within a synchronous transaction.
 * So these go through lmdb's queue, whose transactions run no JavaScript.
 *
 * A round is queued whole before lmdb's thread starts, and the next only after its commit. That
 * avoids the race that `lmdb-writer.ts` describes.
 */
import type { Database } from 'lmdb';
import type { Bytes, Key } from './bytes.ts';
import type { Done } from './commit-log.ts';
import { operations, writeFailure, type Operation, type Writer } from './lmdb-writer.ts';

export type Table = Database<Bytes, Key>;

interface Write {
  readonly operation: Operation;
  readonly table: Table;
  readonly key: Key;
  readonly value: Bytes;
}

/** The settings that keep lmdb's thread from starting before a batch is whole. */
export const queueSettings = { eventTurnBatching: false, batchStartThreshold: Infinity };

const roundWritesMax = 4096;

export class LmdbQueue implements Writer {
  readonly #path: string;
  readonly #tables: readonly Table[];
  /** The last round, while it has not begun. */
  #open: Write[] | undefined;
  #stored: Promise<void> = Promise.resolve();
  #failure: Error | undefined;

  constructor(path: string, tables: readonly Table[]) {
    this.#path = path;
    this.#tables = tables;
  }

  write(operation: Operation, table: number, key: Key, value: Bytes = ''): void {
    if (!this.#open || this.#open.length >= roundWritesMax) {
      const round = (this.#open = []);
      this.#stored = this.#stored.then(() => this.#store(round));
    }
    this.#open.push({ operation, table: this.#tables[table], key, value });
  }

  whenStored(done: Done): void {
    void this.#stored.then(() => done(this.#failure));
  }

  close(): Promise<void> {
    return this.#stored;
  }

  async #store(round: Write[]): Promise<void> {
    if (this.#open === round) this.#open = undefined;
    if (this.#failure) return;
    try {
      await commit(round.filter(({ operation }) => operation !== operations.prune));
      await this.#prune(round.filter(({ operation }) => operation === operations.prune));
    } catch (error) {
      const { commitError } = error as { commitError?: Promise<never> };
      const { message } = (await commitError?.catch((cause: Error) => cause)) ?? (error as Error);
      this.#failure = writeFailure(this.#path, message);
    }
  }

  /** Removing one branch may leave the one above it empty. */
  async #prune(branches: Write[]): Promise<void> {
    const last = this.#tables[this.#tables.length - 1];
    const empty: Write[] = [];
    const used: Write[] = [];
    for (const branch of branches) {
      const [first] = last.getKeys({ start: branch.value, limit: 1 });
      (first?.startsWith(branch.value) ? used : empty).push(branch);
    }
    if (empty.length === 0) return;
    await commit(empty);
    await this.#prune(used);
  }
}

async function commit(writes: readonly Write[]): Promise<void> {
  await writes.at(0)?.table.batch(() => {
    for (const { operation, table, key, value } of writes)
      void (operation === operations.put ? table.put(key, value) : table.remove(key));
  });
}
