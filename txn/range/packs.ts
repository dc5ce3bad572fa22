/**
 * A large transaction mostly writes in key order. Such a stretch of intents is stored as one entry,
 * a pack, which spares each of them its own way through the memtable and the backing store, and back.
 *
 * Packs do not overlap, and a pack is never changed: it is written whole and removed whole. Their
 * bounds are kept in memory, so there is a budget for their number.
 */
import {
  compareKeys,
  detached,
  keyAfter,
  prefixSpan,
  type Bytes,
  type Key,
  type Span,
} from '../../engine/bytes.ts';
import { Decoder, encodeBytes, encodeUint } from '../../engine/codec.ts';
import { DamageError } from '../../engine/errors.ts';
import type { Mutation } from '../../engine/mutation.ts';
import { BTree } from '../../engine/ordered-map.ts';
import { partitionPoint } from '../../engine/search.ts';
import type { Store } from '../../engine/store.ts';
import type { TxnId } from '../requests.ts';

/** Both are followed by the pack's first key. A start reads only the headers. */
export const packPrefixes = { header: '\x04', body: '\x05' };
const openPacksMax = 32;

export interface Pack extends Span {
  readonly id: TxnId;
  readonly count: number;
  /** False while no key of it has an entry in the intent keyspace. */
  mayBeMasked: boolean;
}

/** Ascending keys, each with what its entry in the intent keyspace would be. */
export interface PackContents {
  readonly keys: Key[];
  readonly entries: Bytes[];
}

/** Stands at a packed entry, until `key` is undefined. */
export interface PackCursor {
  key: Key | undefined;
  entry: Bytes;
  advance(): void;
}

export class Packs {
  readonly #store: Store;
  readonly #byStart = new BTree<Key, Pack>(undefined, compareKeys);
  /** The ones that were read last. */
  readonly #open = new Map<Pack, PackContents>();
  /** Where the last lookup ended, since the next is usually for the same key or the one after. */
  #last: Pack | undefined;
  #lastIndex = 0;

  constructor(store: Store) {
    this.#store = store;
    store.scanPlain('records', prefixSpan(packPrefixes.header), false, (key, bytes) => {
      if (bytes === undefined) return true;
      const header = new Decoder(bytes);
      const start = key.slice(packPrefixes.header.length);
      const [id, count, end] = [header.bytes(), header.uint(), header.rest()];
      this.#byStart.set(start, { start, end, id, count, mayBeMasked: true });
      return true;
    });
  }

  get size(): number {
    return this.#byStart.size;
  }

  /** The pack whose span holds `key`, though the pack itself may not. */
  around(key: Key): Pack | undefined {
    const last = this.#last;
    if (last && key >= last.start && key < last.end) return last;
    const pack = this.#byStart.getPairOrNextLower(key)?.[1];
    return pack && key < pack.end ? (this.#last = pack) : undefined;
  }

  firstStartingIn({ start, end }: Span): Pack | undefined {
    const pack = this.#byStart.getPairOrNextHigher(start)?.[1];
    return pack && pack.start < end ? pack : undefined;
  }

  overlap(span: Span): boolean {
    return (this.around(span.start) ?? this.firstStartingIn(span)) !== undefined;
  }

  entry(pack: Pack, key: Key): Bytes | undefined {
    const { keys, entries } = this.contents(pack);
    let index = this.#lastIndex;
    if (keys[index] !== key && keys[++index] !== key) index = indexFrom(keys, key);
    this.#lastIndex = index;
    return keys[index] === key ? entries[index] : undefined;
  }

  contents(pack: Pack): PackContents {
    let contents = this.#open.get(pack);
    if (contents) return contents;
    const bytes = this.#store.getPlain('records', packPrefixes.body + pack.start);
    if (bytes === undefined) throw new DamageError('a pack of intents is missing');
    contents = { keys: [], entries: [] };
    for (const decoder = new Decoder(bytes); !decoder.done;) {
      contents.keys.push(decoder.bytes());
      contents.entries.push(decoder.bytes());
    }
    if (this.#open.size >= openPacksMax) this.#open.delete(this.#open.keys().next().value as Pack);
    this.#open.set(pack, contents);
    return contents;
  }

  /** Valid until a pack is added or removed. */
  cursor(span: Span, reverse: boolean): PackCursor {
    const byStart = this.#byStart;
    const step = reverse ? -1 : 1;
    let next = reverse
      ? byStart.nextLowerPair(span.end)?.[1]
      : (this.around(span.start) ?? this.firstStartingIn(span));
    let { keys, entries }: PackContents = { keys: [], entries: [] };
    let index = 0;
    const cursor: PackCursor = {
      key: undefined,
      entry: '',
      advance: () => {
        for (index += step; (index < 0 || index >= keys.length) && next;) {
          const { start, end } = next;
          if (start >= span.end || end <= span.start) break;
          ({ keys, entries } = this.contents(next));
          index = reverse ? indexFrom(keys, span.end) - 1 : indexFrom(keys, span.start);
          next = (reverse ? byStart.nextLowerPair(start) : byStart.nextHigherPair(start))?.[1];
        }
        const key = index >= 0 && index < keys.length ? keys[index] : undefined;
        const isInside = key !== undefined && (reverse ? key >= span.start : key < span.end);
        cursor.key = isInside ? key : undefined;
        if (isInside) cursor.entry = entries[index];
      },
    };
    cursor.advance();
    return cursor;
  }

  /** This and `remove` take effect at once, so the mutations are written in the same step. */
  add(id: TxnId, { keys, entries }: PackContents, mutations: Mutation[]): Pack {
    const count = keys.length;
    // Copies, so that the bounds do not keep alive what the keys were cut from.
    const [start, end] = [keys[0], keyAfter(keys[count - 1])].map(detached);
    const parts: Bytes[] = [];
    for (let index = 0; index < count; index++) {
      parts.push(encodeBytes(keys[index]) + encodeBytes(entries[index]));
    }
    const header = encodeBytes(id) + encodeUint(count) + end;
    mutations.push(
      { space: 'records', key: packPrefixes.header + start, value: header },
      { space: 'records', key: packPrefixes.body + start, value: parts.join('') },
    );
    const pack = { start, end, id, count, mayBeMasked: false };
    this.#byStart.set(start, pack);
    return pack;
  }

  remove(pack: Pack, mutations: Mutation[]): void {
    for (const prefix of Object.values(packPrefixes)) {
      mutations.push({ space: 'records', key: prefix + pack.start, value: undefined });
    }
    this.#byStart.delete(pack.start);
    this.#open.delete(pack);
    this.#last = undefined;
  }
}

/** How many of the items belong to each pack. */
export function countBy<Item>(
  items: Iterable<Item>,
  packOf: (item: Item) => Pack | undefined,
): Map<Pack, number> {
  const counts = new Map<Pack, number>();
  for (const item of items) {
    const pack = packOf(item);
    if (pack) counts.set(pack, (counts.get(pack) ?? 0) + 1);
  }
  return counts;
}

function indexFrom(keys: readonly Key[], key: Key): number {
  return partitionPoint(keys, (other) => other >= key);
}
