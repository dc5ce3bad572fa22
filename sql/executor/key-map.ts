/**
 * A map for the keys of groups, joins and sets. A large `Map` would not do: it doubles in one step,
 * which stops every session for 30 ms at a million keys, ends at 16 million, and gives all long
 * strings of one length the same hash.
 *
 * This is extendible hashing. The top bits of a hash choose a table, and a full table splits in two.
 * Tables hold only hashes and the numbers of entries, which are kept in the order of their arrival.
 */
import { randomInt } from 'node:crypto';
import { noteAllocation } from '../memory.ts';
import type { Ordering, Value } from '../types/type.ts';
import type { HashKey } from './row-keys.ts';

/** A `Map` is quicker to make and to search while it is this small, and its keys are this short. */
const smallSizeMax = 4096;
const smallKeyLengthMax = 8192;
const longKeysMax = 16;

const slotCount = 8192;
const tableSizeMax = 0.6 * slotCount;
const pageBits = 12;
const pageMask = (1 << pageBits) - 1;

/** Nobody can choose keys that collide. The order of entries does not depend on it. */
const secretSeed = randomInt(2 ** 31);
const float = new Float64Array(1);
const floatWords = new Int32Array(float.buffer);

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

export function hashOf(key: HashKey, seed: number): number {
  let hash = seed;
  if (typeof key === 'number') {
    // Negative zero is zero, and NaN has many forms.
    float[0] = key || 0;
    hash = mix(mix(hash, floatWords[0]), floatWords[1]);
  } else {
    const text = typeof key === 'string' ? key : String(key);
    for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  }
  return mix(mix(hash, seed), 0);
}

const emptiedSlots = new Int32Array(2 * slotCount);

class Table {
  /** Pairs of a hash and an entry's number, which is counted from 1. */
  readonly slots = new Int32Array(2 * slotCount);
  /** How many top bits all its hashes share. */
  depth: number;
  size = 0;

  constructor(depth: number) {
    this.depth = depth;
    noteAllocation(this.slots.byteLength);
  }

  /** Gives the slots as they were, which hold until the next call. */
  empty(): Int32Array {
    emptiedSlots.set(this.slots);
    this.slots.fill(0);
    this.size = 0;
    return emptiedSlots;
  }

  insert(hash: number, entry: number): void {
    const { slots } = this;
    let at = firstSlot(hash);
    while (slots[at + 1] !== 0) at = nextSlot(at);
    slots[at] = hash;
    slots[at + 1] = entry;
    this.size++;
  }
}

const firstSlot = (hash: number): number => 2 * (hash & (slotCount - 1));
const nextSlot = (at: number): number => (at + 2) & (2 * slotCount - 1);

class LargeMap<V> {
  size = 0;
  #directory = [new Table(1), new Table(1)];
  #depth = 1;
  readonly #keys: HashKey[][] = [];
  readonly #values: V[][] = [];
  /** A `set` mostly follows a `get` of the same key. */
  #lastKey: HashKey | undefined;
  #lastHash = 0;

  get(key: HashKey): V | undefined {
    const index = this.#find(key, this.#hash(key));
    return index < 0 ? undefined : this.#values[index >> pageBits][index & pageMask];
  }

  set(key: HashKey, value: V): void {
    const hash = key === this.#lastKey ? this.#lastHash : this.#hash(key);
    const index = this.#find(key, hash);
    if (index >= 0) this.#values[index >> pageBits][index & pageMask] = value;
    else this.#append(key, hash, value);
  }

  *values(): IterableIterator<V> {
    for (const page of this.#values) yield* page;
  }

  #hash(key: HashKey): number {
    this.#lastKey = key;
    return (this.#lastHash = hashOf(key, secretSeed));
  }

  #find(key: HashKey, hash: number): number {
    const { slots } = this.#directory[hash >>> (32 - this.#depth)];
    for (let at = firstSlot(hash); slots[at + 1] !== 0; at = nextSlot(at)) {
      if (slots[at] !== hash) continue;
      const index = slots[at + 1] - 1;
      const held = this.#keys[index >> pageBits][index & pageMask];
      if (held === key || Object.is(held, key)) return index;
    }
    return -1;
  }

  #append(key: HashKey, hash: number, value: V): void {
    const page = this.size >> pageBits;
    (this.#keys[page] ??= []).push(key);
    (this.#values[page] ??= []).push(value);
    const table = this.#directory[hash >>> (32 - this.#depth)];
    table.insert(hash, ++this.size);
    if (table.size > tableSizeMax) this.#split(table, hash);
  }

  #split(table: Table, hash: number): void {
    const { depth } = table;
    if (depth === this.#depth) {
      this.#directory = this.#directory.flatMap((one) => [one, one]);
      this.#depth++;
    }
    const slots = table.empty();
    const halves = [table, new Table(++table.depth)];
    for (let at = 0; at < slots.length; at += 2) {
      if (slots[at + 1] !== 0)
        halves[(slots[at] >>> (31 - depth)) & 1].insert(slots[at], slots[at + 1]);
    }
    const width = 1 << (this.#depth - depth);
    const start = (hash >>> (32 - depth)) * width;
    this.#directory.fill(halves[1], start + width / 2, start + width);
  }
}

export class KeyMap<V> {
  #small: Map<HashKey, V> | undefined = new Map();
  #large: LargeMap<V> | undefined;

  get size(): number {
    return this.#small ? this.#small.size : (this.#large as LargeMap<V>).size;
  }

  get(key: HashKey): V | undefined {
    return this.#small ? this.#small.get(key) : this.#large?.get(key);
  }

  set(key: HashKey, value: V): void {
    const small = this.#small;
    if (!small) return this.#large?.set(key, value);
    small.set(key, value);
    const isLong = typeof key === 'string' && key.length > smallKeyLengthMax;
    if (small.size <= (isLong ? longKeysMax : smallSizeMax)) return;
    this.#small = undefined;
    this.#large = new LargeMap();
    for (const entry of small) this.#large.set(...entry);
  }

  /** In the order in which their keys came. */
  values(): IterableIterator<V> {
    return (this.#small ?? (this.#large as LargeMap<V>)).values();
  }

  clear(): void {
    this.#small = new Map();
    this.#large = undefined;
  }
}

export class KeySet extends KeyMap<true> {
  static of(values: readonly Value[], { hashKey }: Ordering): KeySet {
    const set = new KeySet();
    for (const value of values) set.set(value === null ? null : hashKey(value), true);
    return set;
  }

  has(key: HashKey): boolean {
    return this.get(key) !== undefined;
  }

  /** Tells whether the key is new. */
  add(key: HashKey): boolean {
    const { size } = this;
    this.set(key, true);
    return this.size > size;
  }
}
