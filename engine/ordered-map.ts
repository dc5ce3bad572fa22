import { createRequire } from 'node:module';
import type sortedBtree from 'sorted-btree';
import { compareKeys, type Key, type Span } from './bytes.ts';
import type { KeyTable } from './key-table.ts';
import { partitionPoint } from './search.ts';

// Loaders disagree on what `import` makes of a CommonJS default export.
export const BTree = (createRequire(import.meta.url)('sorted-btree') as typeof sortedBtree).default;

/** Gives the next key, or undefined after the last. */
export type KeyCursor = () => Key | undefined;

interface HashMap<V> {
  readonly size: number;
  set(key: Key, value: V): this;
}

/** A stray high key among the ascending ones would keep all later stretches out. */
const stretchKeysMin = 16;

/** A hash map that sorts its keys only when asked, so that point access never pays for order. */
export class OrderedMap<V, Values extends HashMap<V> = KeyTable<V>> {
  readonly values: Values;
  #sorted: InstanceType<typeof BTree<Key, undefined>> | undefined;
  /** Long stretches that arrived in order. None of these is in the tree. */
  readonly #ascending: Key[] = [];
  #unsorted: Key[] = [];
  #nextUnsorted = 0;
  #unsortedAtLastSlice = 0;

  constructor(values: Values) {
    this.values = values;
  }

  set(key: Key, value: V): void {
    const size = this.values.size;
    if (this.values.set(key, value).size > size) this.#unsorted.push(key);
  }

  /**
   * Sorts in `count` keys and returns whether none is left. Keys that arrive between two slices
   * come on top, so that writers cannot keep a scan waiting for ever.
   */
  sortSlice(count: number): boolean {
    const unsorted = this.#unsorted;
    if (unsorted.length === 0) return true;
    const arrived = this.#nextUnsorted > 0 ? unsorted.length - this.#unsortedAtLastSlice : 0;
    const end = Math.min(unsorted.length, this.#nextUnsorted + count + arrived);
    for (let from = this.#nextUnsorted; from < end;) from = this.#sortStretch(from, end);
    const finished = end === unsorted.length;
    if (finished) this.#unsorted = [];
    this.#nextUnsorted = finished ? 0 : end;
    this.#unsortedAtLastSlice = unsorted.length;
    return finished;
  }

  /** Valid until a key is added. */
  keys(span: Span, reverse: boolean): KeyCursor {
    this.sortSlice(Infinity);
    const inTree = this.#treeKeys(span, reverse);
    if (this.#ascending.length === 0) return inTree;
    return mergeCursors(inTree, listKeys(this.#ascending, span, reverse), reverse);
  }

  /** Sorts in the keys from `from` on that ascend, and returns where they end. */
  #sortStretch(from: number, limit: number): number {
    const [unsorted, ascending] = [this.#unsorted, this.#ascending];
    let end = from + 1;
    while (end < limit && unsorted[end] > unsorted[end - 1]) end++;
    if (end - from >= stretchKeysMin && unsorted[from] > (ascending.at(-1) ?? '')) {
      for (let index = from; index < end; index++) ascending.push(unsorted[index]);
    } else {
      const sorted = (this.#sorted ??= new BTree<Key, undefined>(undefined, compareKeys, 64));
      for (let index = from; index < end; index++) sorted.set(unsorted[index], undefined);
    }
    return end;
  }

  #treeKeys(span: Span, reverse: boolean): KeyCursor {
    if (!this.#sorted) return () => undefined;
    const pair: [Key, undefined] = ['', undefined];
    const entries = reverse
      ? this.#sorted.entriesReversed(span.end, pair, true)
      : this.#sorted.entries(span.start, pair);
    return () => {
      if (entries.next().done) return undefined;
      const key = pair[0];
      return (reverse ? key >= span.start : key < span.end) ? key : undefined;
    };
  }
}

function listKeys(sorted: readonly Key[], { start, end }: Span, reverse: boolean): KeyCursor {
  let from = partitionPoint(sorted, (key) => key >= start);
  let to = partitionPoint(sorted, (key) => key >= end);
  return () => (from >= to ? undefined : sorted[reverse ? --to : from++]);
}

export function comesBefore(a: Key, b: Key, reverse: boolean): boolean {
  return reverse ? a > b : a < b;
}

/** The keys of both cursors, each once. */
export function mergeCursors(first: KeyCursor, second: KeyCursor, reverse: boolean): KeyCursor {
  let a = first();
  let b = second();
  return () => {
    const key = a === undefined || (b !== undefined && comesBefore(b, a, reverse)) ? b : a;
    if (key === undefined) return undefined;
    if (key === a) a = first();
    if (key === b) b = second();
    return key;
  };
}
