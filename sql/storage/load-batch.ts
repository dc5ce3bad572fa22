import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Transaction } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';

/** Sorting this many keys takes a few milliseconds, during which nothing else runs. */
const entriesMax = 8192;
const bytesMax = 4 << 20;

export interface Duplicate {
  readonly value: Bytes;
  /** How many entries were added to the batch before this one. */
  readonly place: number;
}

/** Gathers entries for `Transaction.load`, which is fastest when they come in key order. */
export class LoadBatch {
  readonly #span: Span;
  readonly #unique: boolean;
  #keys: Key[] = [];
  #values: Bytes[] = [];
  #bytes = 0;

  constructor(span: Span, unique: boolean) {
    this.#span = span;
    this.#unique = unique;
  }

  get full(): boolean {
    return this.#keys.length >= entriesMax || this.#bytes >= bytesMax;
  }

  add(key: Key, value: Bytes): void {
    this.#keys.push(key);
    this.#values.push(value);
    this.#bytes += key.length + value.length;
  }

  /** Empties the batch. Gives an entry whose key was taken, if there is one. */
  *flush(transaction: Transaction): Task<Duplicate | undefined> {
    const keys = this.#keys;
    const values = this.#values;
    if (keys.length === 0) return undefined;
    this.#keys = [];
    this.#values = [];
    this.#bytes = 0;
    const order = ascends(keys) ? undefined : sortedOrder(keys);
    const taken = yield* transaction.load(
      this.#span,
      order?.map((at) => keys[at]) ?? keys,
      order?.map((at) => values[at]) ?? values,
      this.#unique,
    );
    if (taken < 0) return undefined;
    const place = order?.[taken] ?? taken;
    return { value: values[place], place };
  }
}

function ascends(keys: readonly Key[]): boolean {
  for (let i = 1; i < keys.length; i++) if (keys[i] < keys[i - 1]) return false;
  return true;
}

/** Stable, so that of two equal keys the later one is the duplicate. */
function sortedOrder(keys: readonly Key[]): number[] {
  return keys.map((_, at) => at).sort((a, b) => (keys[a] < keys[b] ? -1 : +(keys[a] > keys[b])));
}
