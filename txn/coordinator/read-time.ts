import type { Pin } from '../../engine/snapshots.ts';
import type { Timestamp } from '../api.ts';
import { latestTimestamp } from '../clock.ts';
import { ReadRestartError } from '../errors.ts';
import type { Task } from '../task.ts';
import type { Services } from './services.ts';

/**
 * When a snapshot reads. In a cluster, a version between `timestamp` and `limit` may have been
 * committed before the snapshot began, on a node whose clock is ahead. Either the first read waits
 * until that window is in the past, or reads look as far as `limit` and react to what they find.
 */
export class ReadTime {
  static readonly latest = new ReadTime(latestTimestamp, undefined);

  timestamp: Timestamp;
  limit: Timestamp;
  /** Whether `waitOutWindow` is due before the next read. */
  mustWait = false;
  readonly #pin: Pin | undefined;
  #hasBeenRead = false;
  #holders = 1;

  private constructor(timestamp: Timestamp, pin: Pin | undefined) {
    this.timestamp = this.limit = timestamp;
    this.#pin = pin;
  }

  static now({ clock, snapshots, peers }: Services, restartable: boolean): ReadTime {
    const pin = snapshots.pin(clock.now());
    const time = new ReadTime(pin.timestamp, pin);
    if (!peers) return time;
    time.limit = Math.max(time.timestamp, peers.cluster.mesh.uncertainty.limit());
    time.mustWait = !restartable;
    return time;
  }

  *waitOutWindow({ clock, peers }: Services): Task<void> {
    if (peers && clock.now() < this.limit) yield* peers.cluster.mesh.uncertainty.waitOut();
    this.timestamp = this.limit = Math.min(this.limit, clock.now());
    this.mustWait = false;
  }

  /** `newest` is the newest version that a read met. The first read can still move the snapshot. */
  accept(newest: Timestamp): void {
    if (newest > this.timestamp) {
      if (this.#hasBeenRead) throw new ReadRestartError();
      this.timestamp = newest;
    }
    this.#hasBeenRead = true;
  }

  /** For one more holder, who releases it too. */
  share(): this {
    this.#holders++;
    return this;
  }

  release(): void {
    if (--this.#holders === 0) this.#pin?.release();
  }
}
