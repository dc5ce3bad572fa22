import type { Bytes } from './bytes.ts';
import type { Environment } from './environment.ts';
import { StorageError } from './errors.ts';
import type { LogDevice } from './log-device.ts';
import { findFrame, frameBytes, writeFrame } from './log-frame.ts';
import type { Position } from './version.ts';

export type Done = (error?: Error) => void;

/** The entries that share one flush. */
class Group {
  readonly entries: Bytes[] = [];
  readonly waiters: Done[] = [];
  oldestTimestamp = Infinity;
  patientWaiters = 0;
  hasLingered = false;
}

const reusedFrameBytes = 1 << 18;
/** While other requests keep the node busy, a flush waits this long for their commits. */
const gatherMsMax = 0.4;
/** Intents and their resolution gather for longer, unless somebody comes to wait for them. */
const unawaitedMsMax = 5;
/** How much longer a flush waits while all who wait for it are patient. */
const lingerMs = 2;

/** The append-only log. Entries appended in one busy spell, or during a flush, share the next flush. */
export class CommitLog {
  readonly counters = { entries: 0, flushes: 0, bytes: 0 };
  readonly #environment: Environment;
  readonly #device: LogDevice;
  readonly #segmentBytes: number;
  readonly #onFailure: (error: Error) => void;
  readonly #frame = Buffer.allocUnsafeSlow(reusedFrameBytes);
  /** Segments that are no longer written to, oldest first, each with its last position. */
  readonly #sealed: { segment: number; last: Position }[] = [];
  #segment = 1;
  #lastWrittenSegment = 0;
  #offset = 0;
  #last: Position = 0;
  #durable: Position = 0;
  #open = new Group();
  #flushing: Group | undefined;
  #failure: Error | undefined;
  #cancelIdleFlush: (() => void) | undefined;

  constructor(
    environment: Environment,
    device: LogDevice,
    segmentBytes: number,
    onFailure: (error: Error) => void,
  ) {
    this.#environment = environment;
    this.#device = device;
    this.#segmentBytes = segmentBytes;
    this.#onFailure = onFailure;
  }

  get last(): Position {
    return this.#last;
  }

  get hasFailed(): boolean {
    return this.#failure !== undefined;
  }

  get durable(): Position {
    return this.#durable;
  }

  /**
   * Replays the entries after `checkpoint`. Damage that no intact frame follows is a torn tail and
   * ends the log; any other damage throws. Appends go on in a new segment.
   */
  recover(checkpoint: Position, replay: (entry: Bytes, position: Position) => void): void {
    this.#last = checkpoint;
    for (const segment of this.#device.segments()) {
      const bytes = this.#device.read(segment);
      let offset = 0;
      for (let frame; (frame = findFrame(bytes, offset)); offset = frame.end) {
        if (frame.offset !== offset || frame.first > this.#last + 1) {
          throw new StorageError(
            `The commit log is damaged in segment ${segment} at or before byte ${frame.offset}, ` +
              'ahead of later commits, so restore the data directory from a backup.',
          );
        }
        for (const entry of frame.entries.slice(this.#last + 1 - frame.first)) {
          replay(entry, ++this.#last);
        }
      }
      this.#sealed.push({ segment, last: this.#last });
      this.#segment = segment + 1;
    }
    this.#durable = this.#last;
  }

  /** `timestamp` is that of the commit which the entry decides, or infinity. */
  append(entry: Bytes, timestamp: number): Position {
    if (this.#failure) throw this.#failure;
    const group = this.#open;
    const isFirstCommit = timestamp < Infinity && group.oldestTimestamp === Infinity;
    if (timestamp < group.oldestTimestamp) group.oldestTimestamp = timestamp;
    if (group.entries.push(entry) === 1 && !this.#flushing) this.#scheduleFlush();
    else if (isFirstCommit && this.#device.idleFlushMs === undefined) this.#hasten();
    return ++this.#last;
  }

  /** A position whose durability implies that of every commit up to `timestamp`. */
  positionCovering(timestamp: number): Position {
    if (this.#open.oldestTimestamp <= timestamp) return this.#last;
    const flushing = this.#flushing;
    return flushing && flushing.oldestTimestamp <= timestamp
      ? this.#durable + flushing.entries.length
      : 0;
  }

  /** A `patient` waiter knows that more entries are about to come, and lets the flush wait for them. */
  whenDurable(position: Position, done: Done, patient = false): void {
    const flushing = this.#flushing;
    if (position <= this.#durable) done();
    else if (this.#failure) done(this.#failure);
    else if (flushing && position <= this.#durable + flushing.entries.length) {
      flushing.waiters.push(done);
    } else {
      const group = this.#open;
      group.waiters.push(done);
      if (patient) group.patientWaiters++;
      if (!patient || !group.hasLingered) this.#hasten();
    }
  }

  /** Removes the segments that hold nothing after `checkpoint`, but never the only one. */
  trim(checkpoint: Position): void {
    const kept = this.#segment === this.#lastWrittenSegment ? 0 : 1;
    while (this.#sealed.length > kept && this.#sealed[0].last <= checkpoint) {
      this.#device.remove(this.#sealed[0].segment);
      this.#sealed.shift();
    }
  }

  /** Nothing becomes durable any more: after a failed flush the disk's state is unknown. */
  fail(error: Error): void {
    if (this.#failure) return;
    this.#failure = error;
    const waiters = [...(this.#flushing?.waiters ?? []), ...this.#open.waiters];
    for (const done of waiters) done(error);
  }

  #hasten(): void {
    if (!this.#cancelIdleFlush) return;
    this.#cancelIdleFlush();
    this.#cancelIdleFlush = undefined;
    this.#scheduleFlush();
  }

  #scheduleFlush(): void {
    const hasCommit = this.#open.oldestTimestamp < Infinity;
    const idleFlushMs = this.#device.idleFlushMs ?? (hasCommit ? undefined : unawaitedMsMax);
    if (idleFlushMs === undefined || this.#open.waiters.length > 0) {
      this.#environment.whenIdle(gatherMsMax, this.#flush);
    } else this.#cancelIdleFlush = this.#environment.setTimer(idleFlushMs, this.#flush);
  }

  readonly #flush = (): void => {
    this.#cancelIdleFlush = undefined;
    if (this.#failure) return;
    const open = this.#open;
    if (
      !open.hasLingered &&
      open.patientWaiters > 0 &&
      open.patientWaiters === open.waiters.length
    ) {
      open.hasLingered = true;
      this.#cancelIdleFlush = this.#environment.setTimer(lingerMs, this.#flush);
      return;
    }
    const group = (this.#flushing = this.#open);
    this.#open = new Group();
    const length = frameBytes(group.entries);
    if (this.#offset > 0 && this.#offset + length > this.#segmentBytes) {
      this.#sealed.push({ segment: this.#segment++, last: this.#durable });
      this.#offset = 0;
    }
    const frame =
      length <= reusedFrameBytes ? this.#frame.subarray(0, length) : Buffer.allocUnsafeSlow(length);
    const offset = this.#offset;
    this.#offset += length;
    writeFrame(frame, offset, this.#durable + 1, group.entries);
    this.counters.bytes += length;
    this.#device.write(this.#segment, offset, frame, (error) => {
      if (error) this.#onFailure(error);
      else if (!this.#failure) this.#flushed(group);
    });
  };

  #flushed(group: Group): void {
    this.#durable += group.entries.length;
    this.counters.entries += group.entries.length;
    this.counters.flushes++;
    this.#lastWrittenSegment = this.#segment;
    this.#flushing = undefined;
    if (this.#open.entries.length > 0) this.#scheduleFlush();
    for (const done of group.waiters) done();
  }
}
