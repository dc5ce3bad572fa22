/** Inserts many rows at once, in the cheapest way that the transaction allows. */
import type { Bytes, Key } from '../../engine/bytes.ts';
import type { Task } from '../../txn/task.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import type { Execution } from '../executor/execution.ts';
import { RowPace } from '../executor/row-pace.ts';
import type { Row } from '../types/type.ts';
import { IndexBacklog } from './index-backlog.ts';
import { Exclusion } from './inverted/exclusion.ts';
import { keyspaceSpan } from './keys.ts';
import { loadBatch } from './load-batch.ts';
import type { Pairs } from './pair-sorter.ts';
import { largeBatchRows, type RowBacklog } from './row-backlog.ts';
import { encodeRow, wholeRowDecoder } from './row-codec.ts';
import { isPlain, type TableIndexes } from './table-indexes.ts';
import type { TableWriter } from './table-writer.ts';

/** Tells the caller of `insert` which row an error is about. */
export interface InsertProgress {
  row: number;
  /** Where each row stood in the input. */
  lines?: readonly number[];
  /** Lets rows be kept back, until the caller runs `storeBacklog`. */
  readonly backlog?: RowBacklog;
}

/** Rows that have passed their checks, with their keys and stored forms. */
interface Batch extends Pairs {
  readonly rows: readonly Row[];
  readonly suffixes: readonly Key[];
}

const batchRowsMin = 32;
/** Rows that share one large value take little room until they are encoded. */
const batchBytesMax = 2 << 20;

export class BatchWriter {
  readonly #writer: TableWriter;
  readonly #table: TableDescriptor;
  readonly #indexes: TableIndexes;

  constructor(table: TableDescriptor, writer: TableWriter) {
    this.#writer = writer;
    this.#table = table;
    this.#indexes = writer.indexes;
  }

  /** With `mayLoad`, a table that this transaction made or emptied is filled without locks. */
  *insert(
    execution: Execution,
    rows: readonly Row[],
    mayLoad: boolean,
    progress: InsertProgress = { row: 0 },
  ): Task<void> {
    const { transaction } = execution;
    const { cluster } = execution.session.server.coordinator;
    const loads = mayLoad && this.#canLoad(execution);
    const mayKeep = this.#indexes.primary && !cluster && progress.backlog?.mayWant(rows.length);
    if (loads || mayKeep || (rows.length >= batchRowsMin && transaction.insertsInBatches)) {
      return yield* this.#writeInBatches(execution, rows, loads, progress);
    }
    if (cluster) {
      const keys = this.#contestedKeys(execution, rows, progress);
      if (keys.length > 1) yield* transaction.claimAll(keys);
    }
    const pace = new RowPace();
    for (progress.row = 0; progress.row < rows.length; progress.row++) {
      yield* this.#writer.insert(execution, rows[progress.row]);
      const pause = pace.pause(execution);
      if (pause) yield pause;
    }
  }

  *storeBacklog(execution: Execution, progress: InsertProgress): Task<void> {
    if (!progress.backlog || progress.backlog.isEmpty) return;
    const loads = this.#canLoad(execution);
    const decode = wholeRowDecoder(this.#table);
    yield* progress.backlog.drain(({ keys, values, lines }) => {
      const suffixes = keys.map((key) => key.slice(this.#indexes.prefix.length));
      const batch = { rows: values.map(decode), suffixes, keys, values };
      progress.lines = lines;
      return this.#store(execution, batch, loads, progress);
    });
  }

  /** Loaded rows show in every snapshot, so no cursor may be open. */
  #canLoad({ transaction, session }: Execution): boolean {
    return (
      !this.#table.indexes.some((index) => index.deferral) &&
      !this.#indexes.inverted.some((index) => index instanceof Exclusion) &&
      transaction.canLoad(keyspaceSpan(this.#table.keyspace)) &&
      [...this.#indexes.secondary, ...this.#indexes.inverted].every((index) =>
        transaction.canLoad(index.span),
      ) &&
      !session.portals.all().some((portal) => portal.isSuspended)
    );
  }

  /** Claiming these together costs one request a node, instead of one a key. */
  #contestedKeys(execution: Execution, rows: readonly Row[], progress: InsertProgress): Key[] {
    const unique = this.#indexes.secondary.filter(({ index }) => index.unique);
    const keys: Key[] = [];
    for (progress.row = 0; progress.row < rows.length; progress.row++) {
      const row = rows[progress.row];
      if (this.#indexes.primary)
        keys.push(this.#indexes.prefix + this.#indexes.primary.rowSuffix(execution, row));
      for (const index of unique) {
        const entry = index.entry(execution, row, '');
        if (entry?.contested) keys.push(entry.key);
      }
    }
    return keys;
  }

  *#writeInBatches(
    execution: Execution,
    rows: readonly Row[],
    loads: boolean,
    progress: InsertProgress,
  ): Task<void> {
    let written = 0;
    try {
      while (written < rows.length) {
        const batch = yield* this.#leadingBatch(execution, rows.slice(written), progress);
        const { keys, values } = batch;
        if (progress.backlog?.mayWant(rows.length) && progress.backlog.wants(keys)) {
          const lines = progress.lines?.slice(written) ?? [];
          yield* progress.backlog.add({ keys, values, lines });
        } else yield* this.#store(execution, batch, loads, progress);
        written += batch.rows.length;
      }
    } finally {
      progress.row += written;
    }
  }

  #store(execution: Execution, batch: Batch, loads: boolean, progress: InsertProgress): Task<void> {
    // Entries written ahead of a backlog would be spread thinly over all that it writes.
    if (batch.rows.length >= largeBatchRows && this.#table.indexes.length > 0)
      IndexBacklog.taking(execution, Infinity);
    if (loads) return this.#load(execution, batch, progress);
    return this.#insertBatch(execution, batch, progress);
  }

  *#leadingBatch(
    execution: Execution,
    rows: readonly Row[],
    progress: InsertProgress,
  ): Task<Batch> {
    const suffixes: Key[] = [];
    const values: Bytes[] = [];
    const pace = new RowPace();
    let bytes = 0;
    for (progress.row = 0; progress.row < rows.length && bytes < batchBytesMax; progress.row++) {
      const pause = pace.pause(execution);
      if (pause) yield pause;
      const row = rows[progress.row];
      this.#writer.rules.complete(execution, row);
      this.#writer.rules.checkNotNull(execution, row);
      if (this.#writer.rules.hasConditions)
        yield* this.#writer.rules.checkConditions(execution, row);
      suffixes.push(this.#indexes.newSuffix(execution, row));
      values.push(encodeRow(this.#table, row));
      bytes += values[progress.row].length;
    }
    const keys = suffixes.map((suffix) => this.#indexes.prefix + suffix);
    return { rows: rows.slice(0, keys.length), suffixes, keys, values };
  }

  *#insertBatch(execution: Execution, batch: Batch, progress: InsertProgress): Task<void> {
    const { rows, suffixes, keys, values } = batch;
    const { transaction } = execution;
    const inserted = transaction.insertsInBatches
      ? yield* transaction.insertLeading(keys, values)
      : 0;
    const { indexes, foreignKeys } = this.#table;
    const complete = indexes.length + foreignKeys.length > 0 ? 0 : inserted;
    this.#writer.noteRows(execution, complete);
    const pace = new RowPace();
    for (progress.row = complete; progress.row < rows.length; progress.row++) {
      const at = progress.row;
      yield* this.#writer.add(
        execution,
        rows[at],
        suffixes[at],
        at < inserted ? undefined : values[at],
      );
      const pause = pace.pause(execution);
      if (pause) yield pause;
    }
    const pause = execution.pauseAfter(complete);
    if (pause) yield pause;
  }

  *#load(execution: Execution, batch: Batch, progress: InsertProgress): Task<void> {
    const table = this.#table;
    const primary = this.#indexes.primary;
    const { transaction } = execution;
    const { rows, suffixes } = batch;
    for (let at = 0; table.foreignKeys.length > 0 && at < rows.length; at++) {
      yield* this.#writer.queueChecks(execution, batch.keys[at], rows[at]);
    }
    progress.row = yield* loadBatch(transaction, keyspaceSpan(table.keyspace), batch, !!primary);
    if (progress.row >= 0 && primary)
      throw this.#indexes.duplicate(execution, primary, rows[progress.row]);
    for (const index of this.#indexes.secondary) {
      const keys: Key[] = [];
      const values: Key[] = [];
      for (progress.row = 0; progress.row < rows.length; progress.row++) {
        const entry = index.entry(execution, rows[progress.row], suffixes[progress.row]);
        if (!entry) continue;
        keys.push(entry.key);
        values.push(suffixes[progress.row]);
      }
      const backlog = isPlain(index) && IndexBacklog.taking(execution, keys.length);
      if (backlog) {
        yield* backlog.load(index.prefix, { keys, values });
        continue;
      }
      const taken = yield* loadBatch(transaction, index.span, { keys, values }, index.index.unique);
      if (taken < 0) continue;
      progress.row = suffixes.indexOf(values[taken]);
      throw this.#indexes.duplicate(execution, index, rows[progress.row]);
    }
    for (const index of this.#indexes.inverted) yield* index.load(execution, rows, suffixes);
    this.#writer.noteRows(execution, rows.length);
  }
}
