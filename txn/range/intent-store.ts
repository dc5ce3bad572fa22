/**
 * Where intents are kept. A key's own entry in the intent keyspace comes first, and a pack speaks
 * for the keys of it that have none. So a write to a packed key leaves the pack alone and masks it,
 * if need be with an empty entry, which goes when the pack does.
 */
import {
  compareKeys,
  keyAfter,
  prefixOf,
  type Bytes,
  type Key,
  type Span,
} from '../../engine/bytes.ts';
import type { Mutation } from '../../engine/mutation.ts';
import { comesBefore } from '../../engine/ordered-map.ts';
import type { Store } from '../../engine/store.ts';
import type { Budgets } from '../budgets.ts';
import { decodeIntents, encodeIntents, noIntents, type Intent } from './intents.ts';
import { countBy, Packs, type Pack, type PackContents } from './packs.ts';
import type { Records, TransactionRecord } from './records.ts';

export interface IntentChange {
  readonly key: Key;
  readonly hadIntents: boolean;
  /** All that the key has from now on. */
  readonly intents: readonly Intent[];
}

/** A point read copies the whole pack. */
const packBytesMax = 32 << 10;

export class IntentStore {
  readonly packs: Packs;
  readonly #store: Store;
  readonly #records: Records;
  readonly #budgets: Budgets;

  constructor(store: Store, records: Records, budgets: Budgets) {
    this.packs = new Packs(store);
    this.#store = store;
    this.#records = records;
    this.#budgets = budgets;
  }

  at(key: Key): readonly Intent[] {
    return this.#records.mayHaveIntentAt(key) ? this.stored(key) : noIntents;
  }

  /** Like `at`, but does not first ask the records whether there can be any. */
  stored(key: Key): readonly Intent[] {
    const pack = this.packs.around(key);
    const packed = pack && this.packs.entry(pack, key);
    if (packed !== undefined && !pack?.mayBeMasked) return this.decode(packed);
    return this.decode(this.#store.getPlain('intents', key) ?? packed);
  }

  decode(entry: Bytes | undefined): readonly Intent[] {
    return entry ? decodeIntents(entry, this.#records) : noIntents;
  }

  /** Also visits some keys without intents, so that `visit` can bound the work. */
  scan(
    span: Span,
    reverse: boolean,
    visit: (key: Key, intents: readonly Intent[]) => boolean,
  ): void {
    const packed = this.packs.cursor(span, reverse);
    let more = true;
    const visitPacked = (until: Key | undefined): boolean => {
      for (; more && packed.key !== undefined; packed.advance()) {
        if (until !== undefined && !comesBefore(packed.key, until, reverse)) break;
        more = visit(packed.key, this.decode(packed.entry));
      }
      return more;
    };
    this.#store.scanPlain('intents', span, reverse, (key, entry) => {
      if (!visitPacked(key)) return false;
      const isPacked = packed.key === key;
      more = visit(key, this.decode(entry ?? (isPacked ? packed.entry : undefined)));
      if (isPacked) packed.advance();
      return more;
    });
    visitPacked(undefined);
  }

  /** The pack that has an entry for `key`, masked or not. */
  packOf(key: Key): Pack | undefined {
    const pack = this.packs.around(key);
    return pack && this.packs.entry(pack, key) !== undefined ? pack : undefined;
  }

  /**
   * Adds the mutations that make the changes, each to a key of its own, and the caller writes them
   * in the same step. `writer` is who gains intents.
   */
  change(
    changes: readonly IntentChange[],
    mutations: Mutation[],
    writer?: TransactionRecord,
  ): void {
    const { packKeysMin, packsMax } = this.#budgets;
    const left = this.packs.size > 0 ? this.#removeReplacedPacks(changes, mutations) : changes;
    const mayPack = left.length >= packKeysMin && this.packs.size < packsMax;
    const own: IntentChange[] = [];
    for (const change of left) {
      const { intents } = change;
      if (writer && mayPack && intents.length === 1 && intents[0].record === writer)
        own.push(change);
      else this.#changeEntry(change, mutations, writer);
    }
    if (writer && own.length > 0) this.#pack(own, mutations, writer);
  }

  #changeEntry(
    { key, hadIntents, intents }: IntentChange,
    mutations: Mutation[],
    writer: TransactionRecord | undefined,
  ): void {
    const pack = this.packOf(key);
    if (pack) pack.mayBeMasked = true;
    if (pack || intents.length > 0) {
      mutations.push({ space: 'intents', key, value: encodeIntents(intents) });
    } else if (hadIntents) mutations.push({ space: 'intents', key, value: undefined });
    if (intents.length > 0) writer?.intentSpans.addKey(key);
  }

  /** Returns the changes as they stand without those packs. */
  #removeReplacedPacks(changes: readonly IntentChange[], mutations: Mutation[]): IntentChange[] {
    const packs = changes.map(({ key }) => this.packOf(key));
    const counts = countBy(packs, (pack) => pack);
    const left: IntentChange[] = [];
    for (let index = 0; index < changes.length; index++) {
      const [change, pack] = [changes[index], packs[index]];
      if (!pack || counts.get(pack) !== pack.count) {
        left.push(change);
        continue;
      }
      const isMasked =
        pack.mayBeMasked && this.#store.getPlain('intents', change.key) !== undefined;
      if (isMasked || change.intents.length > 0) left.push({ ...change, hadIntents: isMasked });
    }
    for (const [pack, count] of counts)
      if (count === pack.count) this.packs.remove(pack, mutations);
    return left;
  }

  /** Goes in key order, so it never looks into a pack whose mutations are not yet written. */
  #pack(own: IntentChange[], mutations: Mutation[], writer: TransactionRecord): void {
    const { resolveKeys, packKeysMin } = this.#budgets;
    own.sort((a, b) => compareKeys(a.key, b.key));
    for (let next = 0; next < own.length;) {
      const contents = leadingStretch(own, next, resolveKeys);
      const stretch = own.slice(next, (next += contents.keys.length));
      const span = { start: stretch[0].key, end: keyAfter(stretch[stretch.length - 1].key) };
      if (stretch.length < packKeysMin || this.packs.overlap(span)) {
        for (const change of stretch) this.#changeEntry(change, mutations, writer);
        continue;
      }
      for (const { key, hadIntents } of stretch) {
        if (hadIntents) mutations.push({ space: 'intents', key, value: undefined });
      }
      writer.intentSpans.add(this.packs.add(writer.id, contents, mutations));
    }
  }
}

/** It stays within one table or index, or its span would cover the keys that are written next. */
function leadingStretch(
  sorted: readonly IntentChange[],
  from: number,
  limit: number,
): PackContents {
  const contents: PackContents = { keys: [], entries: [] };
  const prefix = prefixOf(sorted[from].key);
  const end = Math.min(sorted.length, from + limit);
  for (let index = from, bytes = 0; index < end; index++) {
    const { key, intents } = sorted[index];
    if (!key.startsWith(prefix)) break;
    const entry = encodeIntents(intents);
    bytes += key.length + entry.length;
    if (bytes > packBytesMax && index > from) break;
    contents.keys.push(key);
    contents.entries.push(entry);
  }
  return contents;
}
