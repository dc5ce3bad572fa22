/** Devices that take every liberty which their interfaces allow. */
import { spaces, type BackingStore, type Space } from '../../engine/backing-store.ts';
import type { Bytes, Key, Span } from '../../engine/bytes.ts';
import type { Environment } from '../../engine/environment.ts';
import type { LogDevice } from '../../engine/log-device.ts';
import type { Random } from './random.ts';

type Done = (error?: Error) => void;

export class DiskFailure extends Error {}

abstract class Device {
  /** Makes the next flush fail. */
  failing = false;
  protected readonly random: Random;
  readonly #latencyMs: number;
  #environment!: Environment;

  constructor(random: Random, latencyMs: number) {
    this.random = random;
    this.#latencyMs = latencyMs;
  }

  powerOn(environment: Environment): void {
    this.#environment = environment;
    this.failing = false;
  }

  protected later(callback: () => void): void {
    this.#environment.setTimer(this.random.delay(this.#latencyMs), callback);
  }
}

export class SimulatedLog extends Device implements LogDevice {
  readonly #segments = new Map<number, Buffer>();
  readonly #removed = new Map<number, Buffer>();
  #inFlight: { segment: number; offset: number; data: Buffer } | undefined;

  segments(): number[] {
    return [...this.#segments.keys()].toSorted((a, b) => a - b);
  }

  read(segment: number): Buffer {
    return Buffer.from(this.#segments.get(segment) as Buffer);
  }

  write(segment: number, offset: number, data: Buffer, done: Done): void {
    if (this.#inFlight) throw new Error('two log writes are in flight');
    this.#inFlight = { segment, offset, data };
    const finish = (): void => {
      if (this.failing) return done(new DiskFailure());
      this.#inFlight = undefined;
      this.#store(segment, offset, data);
      done();
    };
    if (this.random.chance(0.1)) finish();
    else this.later(finish);
  }

  remove(segment: number): void {
    const bytes = this.#segments.get(segment);
    if (bytes) this.#removed.set(segment, bytes);
    this.#segments.delete(segment);
  }

  /** The write in flight is lost, lands whole, or lands with a hole. Removals may be undone. */
  losePower(): void {
    const write = this.#inFlight;
    this.#inFlight = undefined;
    if (write && this.random.chance(0.7)) {
      const data = Buffer.from(write.data);
      const start = this.random.integer(0, data.length - 1);
      const end = this.random.pick([start, data.length, this.random.integer(start, data.length)]);
      this.#store(write.segment, write.offset, data.fill(0, start, end));
    }
    for (const [segment, bytes] of this.#removed) {
      if (this.random.chance(0.3)) this.#segments.set(segment, bytes);
    }
    this.#removed.clear();
  }

  #store(segment: number, offset: number, data: Buffer): void {
    const old = this.#segments.get(segment) ?? Buffer.alloc(0);
    const bytes = Buffer.concat([old], Math.max(old.length, offset + data.length));
    bytes.set(data, offset);
    this.#segments.set(segment, bytes);
    this.#removed.delete(segment);
  }
}

type Contents = Record<Space, Map<Key, Bytes>>;
type Write = [Space, Key, Bytes | undefined];

function copyOf(contents?: Contents): Contents {
  return Object.fromEntries(spaces.map((space) => [space, new Map(contents?.[space])])) as Contents;
}

function apply(contents: Contents, writes: Write[]): void {
  for (const [space, key, value] of writes) {
    if (value === undefined) contents[space].delete(key);
    else contents[space].set(key, value);
  }
}

export class SimulatedBackingStore extends Device implements BackingStore {
  readonly #durable = copyOf();
  #readable = copyOf();
  /** Every write since the power came on. The two counts are prefixes of it. */
  #writes: Write[] = [];
  #readableCount = 0;
  #durableCount = 0;
  /** A failing disk drops some writes, and may still take those after them. */
  #hasHole = false;

  keys(space: Space): Key[] {
    return [...this.#readable[space].keys()].toSorted();
  }

  get(space: Space, key: Key): Bytes | undefined {
    return this.#readable[space].get(key);
  }

  scan(
    space: Space,
    span: Span,
    reverse: boolean,
    visit: (key: Key, value: Bytes, head: Bytes) => boolean,
    headBytes = 0,
  ): void {
    const keys = this.keys(space).filter((key) => key >= span.start && key < span.end);
    for (const key of reverse ? keys.toReversed() : keys) {
      const value = this.get(space, key) as Bytes;
      if (!visit(key, value.slice(headBytes), value.slice(0, headBytes))) return;
    }
  }

  put(space: Space, key: Key, value: Bytes): void {
    this.#queue([space, key, value]);
  }

  remove(space: Space, key: Key): void {
    this.#queue([space, key, undefined]);
  }

  commit(done: Done): void {
    const count = this.#writes.length;
    const hasHole = this.#hasHole;
    this.later(() => {
      if (hasHole) return done(new DiskFailure());
      this.#makeReadable(count);
      done();
    });
  }

  sync(done: Done): void {
    const count = this.#writes.length;
    this.later(() => {
      if (this.failing) return done(new DiskFailure());
      this.#makeReadable(count);
      this.#makeDurable(count);
      done();
    });
  }

  losePower(): void {
    const [least, most] = [this.#durableCount, this.#writes.length];
    this.#makeDurable(this.random.pick([least, most, this.random.integer(least, most)]));
    this.#readable = copyOf(this.#durable);
    this.#writes = [];
    this.#hasHole = false;
    this.#readableCount = this.#durableCount = 0;
  }

  #queue(write: Write): void {
    if (this.failing && this.random.chance(0.2)) {
      this.#hasHole = true;
      return;
    }
    const count = this.#writes.push(write);
    if (this.random.chance(0.2)) this.later(() => this.#makeReadable(count));
  }

  #makeReadable(count: number): void {
    apply(this.#readable, this.#writes.slice(this.#readableCount, count));
    this.#readableCount = Math.max(this.#readableCount, count);
  }

  #makeDurable(count: number): void {
    apply(this.#durable, this.#writes.slice(this.#durableCount, count));
    this.#durableCount = Math.max(this.#durableCount, count);
  }
}
