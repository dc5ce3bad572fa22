import type { BackingStore } from './backing-store.ts';
import { allKeys, type Bytes, type Key } from './bytes.ts';
import { Decoder, encodeUint } from './codec.ts';
import type { CommitLog, Done } from './commit-log.ts';
import type { Environment } from './environment.ts';
import { collectHistory, storeVersions } from './history.ts';
import { Memtable } from './memtable.ts';
import type { PlainSpace } from './mutation.ts';
import type { OrderedMap } from './ordered-map.ts';
import type { Snapshots } from './snapshots.ts';
import type { Position } from './version.ts';

/** How far the backing store has come. It is stored behind the writes that it vouches for. */
export interface Checkpoint {
  readonly position: Position;
  /** No stored version is newer. */
  readonly timestamp: number;
}

const checkpointKey = '\x00checkpoint';

export interface MoverOptions {
  readonly environment: Environment;
  readonly backing: BackingStore;
  readonly log: CommitLog;
  readonly snapshots: Snapshots;
  readonly memtableBytes: number;
  readonly sliceKeys: number;
  readonly onFailure: (error: Error) => void;
}

/** Yields each thing that it waits for. */
type Steps = Generator<(done: Done) => void, void, void>;

const sliceMs = 1;

/**
 * Owns the memtables. It freezes a full one, waits until its part of the log is durable, moves it
 * to the backing store in slices, trims the log and collects history, one round at a time.
 */
export class Mover {
  active = new Memtable();
  frozen: Memtable | undefined;
  /** Covers everything that is no longer in a memtable. */
  checkpoint: Checkpoint;
  readonly #options: MoverOptions;
  #running = false;
  #failure: Error | undefined;
  /** Callers who need a round that has not begun yet. */
  #requests: Done[] = [];
  #waitingForRoom: Done[] = [];

  constructor(options: MoverOptions) {
    this.#options = options;
    const decoder = new Decoder(options.backing.get('records', checkpointKey) ?? '\x00\x00');
    this.checkpoint = { position: decoder.uint(), timestamp: decoder.uint() };
  }

  /** The active memtable's size over its budget. From one up, it is waiting for its turn. */
  get fullness(): number {
    return this.active.bytes / this.#options.memtableBytes;
  }

  whenRoom(done: Done): void {
    if (this.#failure || this.fullness < 1) done(this.#failure);
    else this.#waitingForRoom.push(done);
  }

  startIfDue(): void {
    if (!this.#running && this.#isDue()) this.#run(this.#rounds());
  }

  /** Calls `done` once all that has been written so far is durable in the backing store. */
  moveAll(done: Done): void {
    if (this.#failure) return done(this.#failure);
    this.#requests.push(done);
    this.startIfDue();
  }

  #isDue(): boolean {
    return this.fullness >= 1 || this.#requests.length > 0;
  }

  #run(steps: Steps): void {
    this.#running = true;
    const advance: Done = (error) => {
      let step;
      try {
        step = error ? steps.throw(error) : steps.next();
      } catch (failure) {
        return this.#fail(failure as Error);
      }
      if (step.done) this.#running = false;
      else step.value(advance);
    };
    advance();
  }

  #fail(error: Error): void {
    this.#failure = error;
    this.#options.onFailure(error);
    for (const done of [...this.#requests, ...this.#waitingForRoom]) done(error);
  }

  *#rounds(): Steps {
    const { backing, log } = this.#options;
    while (this.#isDue()) {
      const requests = this.#requests.length;
      const memtable = (this.frozen = this.active);
      this.active = new Memtable();
      for (const done of this.#waitingForRoom.splice(0)) done();
      if (memtable.bytes > 0) {
        yield (done) => log.whenDurable(memtable.last, done);
        yield* this.#move(memtable);
      }
      this.frozen = undefined;
      yield (done) => backing.sync(done);
      log.trim(this.checkpoint.position);
      yield* this.#collect(2 * memtable.versions.values.size, requests);
      for (const done of this.#requests.splice(0, requests)) done();
    }
  }

  *#move(memtable: Memtable): Steps {
    const { environment, backing, snapshots, sliceKeys } = this.#options;
    // In key order, each slice dirties pages of its own.
    do yield (done) => environment.defer(done);
    while (!memtable.sortSlice(sliceKeys));
    const readers = snapshots.capture();
    yield* this.#inSlices(memtable.versions, (key, newest) => {
      storeVersions(backing, key, newest, readers);
    });
    yield* this.#inSlices(memtable.intents, (key, value) =>
      this.#storePlain('intents', key, value),
    );
    // The last record and the checkpoint each vouch for all that came before them.
    const lastRecord = memtable.records.keys(allKeys, true)();
    yield* this.#inSlices(memtable.records, (key, value) => {
      if (key !== lastRecord) this.#storePlain('records', key, value);
    });
    if (lastRecord !== undefined) {
      yield (done) => backing.commit(done);
      this.#storePlain('records', lastRecord, memtable.records.values.get(lastRecord) ?? null);
    }
    yield (done) => backing.commit(done);
    const position = memtable.last;
    const timestamp = Math.max(this.checkpoint.timestamp, memtable.newestTimestamp);
    backing.put('records', checkpointKey, encodeUint(position) + encodeUint(timestamp));
    yield (done) => backing.commit(done);
    this.checkpoint = { position, timestamp };
  }

  #storePlain(space: PlainSpace, key: Key, value: Bytes | null): void {
    if (value === null) this.#options.backing.remove(space, key);
    else this.#options.backing.put(space, key, value);
  }

  *#inSlices<V>(map: OrderedMap<V>, store: (key: Key, value: V) => void): Steps {
    const { environment, sliceKeys } = this.#options;
    const next = map.keys(allKeys, false);
    for (let key = next(); key !== undefined;) {
      const deadline = environment.monotonicMs() + sliceMs;
      for (let count = 1; key !== undefined && count <= sliceKeys; count++) {
        store(key, map.values.get(key) as V);
        key = next();
        if (count % 32 === 0 && environment.monotonicMs() > deadline) break;
      }
      yield (done) => environment.defer(done);
    }
  }

  /** Gives way to the next round after `quota` entries, which is more than a round adds. */
  *#collect(quota: number, serving: number): Steps {
    const { backing, snapshots, sliceKeys } = this.#options;
    for (let collected = 0; ;) {
      const horizon = Math.min(snapshots.oldest, this.checkpoint.timestamp);
      const count = collectHistory(backing, horizon, sliceKeys);
      if (count === 0) return;
      yield (done) => backing.commit(done);
      collected += count;
      const isAwaited = this.fullness >= 1 || this.#requests.length > serving;
      if (isAwaited && collected >= quota) return;
    }
  }
}
