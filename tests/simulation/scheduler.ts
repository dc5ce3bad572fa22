import type { Environment } from '../../engine/environment.ts';
import { partitionPoint } from '../../engine/search.ts';
import type { Random } from './random.ts';

interface Event {
  readonly atMs: number;
  callback: (() => void) | undefined;
}

/** Virtual time for one life of a node. A crash simply drops it, with all that was to happen. */
export class Scheduler implements Environment {
  /** The wall clock's lead over the monotonic one. Changing it steps the wall clock. */
  wallOffsetMs: number;
  readonly #random: Random;
  /** Latest first. */
  readonly #events: Event[] = [];
  #nowMs = 0;
  #lastDeferredMs = 0;

  constructor(random: Random, wallMs: number) {
    this.#random = random;
    this.wallOffsetMs = wallMs;
  }

  /** Work takes time too, so that limits on the length of a slice come into play. */
  monotonicMs(): number {
    if (this.#random.chance(0.1)) this.#nowMs += this.#random.delay(0.1);
    return this.#nowMs;
  }

  wallMs(): number {
    return Math.floor(this.#nowMs + this.wallOffsetMs);
  }

  setTimer(delayMs: number, callback: () => void): () => void {
    const event = this.#schedule(this.#nowMs + delayMs, callback);
    return () => (event.callback = undefined);
  }

  whenIdle(_waitMsMax: number, callback: () => void): void {
    this.defer(callback);
  }

  defer(callback: () => void): void {
    this.#lastDeferredMs = Math.max(this.#lastDeferredMs, this.#nowMs + this.#random.delay(0.05));
    this.#schedule(this.#lastDeferredMs, callback);
  }

  random(): number {
    return this.#random.next();
  }

  /** Runs the next event. False if there is none. */
  step(): boolean {
    const event = this.#events.pop();
    if (event?.callback) {
      this.#nowMs = Math.max(this.#nowMs, event.atMs);
      event.callback();
    }
    return event !== undefined;
  }

  #schedule(atMs: number, callback: () => void): Event {
    const event = { atMs, callback };
    const index = partitionPoint(this.#events, (other) => other.atMs <= atMs);
    this.#events.splice(index, 0, event);
    return event;
  }
}
