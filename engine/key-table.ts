import { randomInt } from 'node:crypto';
import type { Key } from './bytes.ts';

/** Secret, so that no client can choose keys that collide. It never affects an order or a result. */
const seed = randomInt(2 ** 32) | 0;

/** Never zero. */
function hashOf(key: Key): number {
  let hash = seed;
  for (let at = 0; at < key.length; at++) {
    hash = Math.imul(hash ^ key.charCodeAt(at), 0x5bd1e995);
    hash ^= hash >>> 15;
  }
  return hash || 1;
}

/**
 * A `Map` without deletion, for when it outgrows the processor's cache. A `Map` reads every key in
 * a bucket to compare it. This keeps the hashes side by side, so a lookup misses the cache once.
 */
export class KeyTable<V> {
  /** Pairs of a hash and a place in `#entries`, probed linearly. At most half are in use. */
  #slots = new Int32Array(16);
  /** Pairs of a key and its value. */
  readonly #entries: (Key | V)[] = [];

  get size(): number {
    return this.#entries.length >> 1;
  }

  get(key: Key): V | undefined {
    if (this.#entries.length === 0) return undefined;
    const slot = this.#find(key, hashOf(key));
    return this.#slots[slot] === 0 ? undefined : (this.#entries[this.#slots[slot + 1] + 1] as V);
  }

  set(key: Key, value: V): this {
    const hash = hashOf(key);
    const slot = this.#find(key, hash);
    const slots = this.#slots;
    if (slots[slot] !== 0) this.#entries[slots[slot + 1] + 1] = value;
    else {
      slots[slot] = hash;
      slots[slot + 1] = this.#entries.length;
      if (2 * this.#entries.push(key, value) > slots.length) this.#grow();
    }
    return this;
  }

  /** The slot that holds `key`, or the free one where it belongs. */
  #find(key: Key, hash: number): number {
    const slots = this.#slots;
    const mask = slots.length - 2;
    for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
      const found = slots[slot];
      if (found === 0 || (found === hash && this.#entries[slots[slot + 1]] === key)) return slot;
    }
  }

  #grow(): void {
    const old = this.#slots;
    const slots = (this.#slots = new Int32Array(4 * old.length));
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from] === 0) continue;
      let slot = old[from] & mask;
      while (slots[slot] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
  }
}
