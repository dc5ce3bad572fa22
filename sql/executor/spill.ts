/** What sorts and hash tables use to stay within `work_mem`. */
import type { Task } from '../../txn/task.ts';
import { heapBytesMax, noteAllocation } from '../memory.ts';
import { decodeRows, encodeRow, type RowShape } from '../storage/row-codec.ts';
import { SqlArray } from '../types/array-value.ts';
import type { Row, Value } from '../types/type.ts';
import type { Execution } from './execution.ts';
import { hashOf } from './key-map.ts';
import { BufferedOperator, type Operator } from './operator.ts';
import type { HashKey } from './row-keys.ts';
import type { Extent } from './scratch-file.ts';

const chunkBytes = 32 * 1024;
const partitionCount = 32;
/** Beyond this, the rows of a partition mostly share one key, and splitting again would not help. */
const depthMax = 3;

export function rowBytes(row: readonly Value[]): number {
  let bytes = 32 + 8 * row.length;
  for (const value of row) {
    if (typeof value === 'string') bytes += 32 + value.length;
    else if (typeof value !== 'object' || value === null) continue;
    else bytes += 128 + (value instanceof SqlArray ? rowBytes(value.elements) : 0);
  }
  return bytes;
}

/** What a `KeyMap` takes for an entry, without its key and value. */
export const entryBytes = 40;

/** Tracks roughly how much heap an operator's rows take. */
export class Budget {
  #bytesLeft: number;

  constructor(execution: Execution, depth = 0) {
    const bytes = Math.min(execution.session.settings.workMemoryBytes, heapBytesMax / 6);
    this.#bytesLeft = depth < depthMax ? bytes : Infinity;
  }

  get exceeded(): boolean {
    return this.#bytesLeft < 0;
  }

  charge(row: Row, overheadBytes: number): void {
    this.chargeBytes(overheadBytes + rowBytes(row));
  }

  chargeBytes(bytes: number): void {
    this.#bytesLeft -= bytes;
  }
}

/** Rows that are written once and then read once, in the same order. */
export class SpilledRows extends BufferedOperator {
  readonly #execution: Execution;
  readonly #shape: RowShape;
  readonly #extents: Extent[] = [];
  #read = 0;
  #pending = '';

  constructor(execution: Execution, shape: RowShape) {
    super();
    this.#execution = execution;
    this.#shape = shape;
  }

  add(row: Row): void {
    this.#pending += encodeRow(this.#shape, row);
    if (this.#pending.length < chunkBytes) return;
    this.#extents.push(this.#execution.scratch.append(this.#pending));
    this.#pending = '';
  }

  protected *produce(): Task<Row[] | undefined> {
    const extent = this.#extents.at(this.#read++);
    const bytes = extent ? this.#execution.scratch.read(extent) : this.#pending;
    if (!extent) this.#pending = '';
    noteAllocation(bytes.length);
    const pause = this.#execution.pause();
    if (pause) yield pause;
    return bytes === '' ? undefined : decodeRows(this.#shape, bytes);
  }
}

/** Splits rows so that equal keys meet in one part. Each depth splits differently. */
export class Partitions {
  readonly parts: readonly SpilledRows[];
  readonly #seed: number;

  constructor(execution: Execution, shape: RowShape, depth: number) {
    this.parts = Array.from({ length: partitionCount }, () => new SpilledRows(execution, shape));
    this.#seed = depth + 1;
  }

  add(key: HashKey, row: Row): void {
    this.parts[(hashOf(key, this.#seed) >>> 0) % partitionCount].add(row);
  }
}

/** Reads operators one after another, opening each only when its turn comes. */
export class ChainOperator implements Operator {
  readonly #openers: (() => Operator)[];
  #current: Operator | undefined;

  constructor(openers: readonly (() => Operator)[]) {
    this.#openers = openers.toReversed();
  }

  *next(limit: number): Task<Row[]> {
    while ((this.#current ??= this.#openers.pop()?.())) {
      const rows = yield* this.#current.next(limit);
      if (rows.length > 0) return rows;
      this.#current = undefined;
    }
    return [];
  }
}
