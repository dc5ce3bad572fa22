import { spanContains, spansOverlap, type Key, type Span } from '../../engine/bytes.ts';
import { Later } from '../requests.ts';
import { Signal } from '../waits.ts';

/**
 * Write latches keep requests away from keys that are being changed beneath the transactions. A
 * request is evaluated in one synchronous step, so it only has to find none in its way. One that
 * does waits holding nothing and starts again, which is why latches cannot deadlock.
 */
export class Latches {
  readonly counters = { latch_waits: 0, point_latches: 0, span_latches: 0 };
  readonly #keys = new Set<Key>();
  readonly #spans = new Set<Span>();
  readonly #released = new Signal();

  /** What to reply with if `key` is latched. */
  inWayOf(key: Key): Later | undefined {
    if (this.#keys.size > 0 && this.#keys.has(key)) return this.#wait();
    if (this.#spans.size === 0) return undefined;
    for (const span of this.#spans) if (spanContains(span, key)) return this.#wait();
    return undefined;
  }

  inWayOfSpan(wanted: Span): Later | undefined {
    for (const key of this.#keys) if (spanContains(wanted, key)) return this.#wait();
    for (const span of this.#spans) if (spansOverlap(span, wanted)) return this.#wait();
    return undefined;
  }

  /** Takes all the latches or none. Returns the function that releases them. */
  acquireKeys(keys: readonly Key[]): (() => void) | Later {
    for (const key of keys) {
      const blocked = this.inWayOf(key);
      if (blocked) return blocked;
    }
    for (const key of keys) this.#keys.add(key);
    this.counters.point_latches += keys.length;
    return () => {
      for (const key of keys) this.#keys.delete(key);
      this.#released.notify();
    };
  }

  acquireSpan(span: Span): (() => void) | Later {
    const blocked = this.inWayOfSpan(span);
    if (blocked) return blocked;
    this.#spans.add(span);
    this.counters.span_latches++;
    return () => {
      this.#spans.delete(span);
      this.#released.notify();
    };
  }

  #wait(): Later {
    this.counters.latch_waits++;
    return new Later(this.#released.wait);
  }
}
