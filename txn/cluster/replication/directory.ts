/** The range directory is one key in etcd, so that every change to it is one atomic step. */
import type { Bytes } from '../../../engine/bytes.ts';
import type { Environment } from '../../../engine/environment.ts';
import type { Timestamp } from '../../api.ts';
import type { HybridClock } from '../../clock.ts';
import type { Task } from '../../task.ts';
import { sleep } from '../../waits.ts';
import type { ClusterRange } from '../cluster-api.ts';
import { ConsensusError, readKey, transact, type Consensus } from '../consensus.ts';

export const directoryKey = 'ranges';

export interface Directory {
  readonly ranges: readonly ClusterRange[];
  /** At or above all that was served under the leases that it has ended. */
  readonly timestamp: Timestamp;
}

export function parseDirectory(bytes: Bytes): Directory {
  return JSON.parse(bytes) as Directory;
}

/** Gets the present ranges, none before the founding. Undefined leaves them as they are. */
export type Edit = (ranges: readonly ClusterRange[]) => readonly ClusterRange[] | undefined;

const retryMs = 100;

export class DirectoryEditor {
  readonly #environment: Environment;
  readonly #consensus: Consensus;
  readonly #clock: HybridClock;

  constructor(environment: Environment, consensus: Consensus, clock: HybridClock) {
    this.#environment = environment;
    this.#consensus = consensus;
    this.#clock = clock;
  }

  /**
   * Returns the ranges as they then are. After a `ConsensusError` the edit may yet land. `lookAround`
   * runs between each read of the directory and the edit that is conditional on it.
   */
  *change(edit: Edit, lookAround?: () => Task<void>): Task<readonly ClusterRange[]> {
    for (;;) {
      const entry = yield* readKey(this.#consensus, directoryKey);
      if (lookAround) yield* lookAround();
      const before = entry ? parseDirectory(entry.value) : { ranges: [], timestamp: 0 };
      const ranges = edit(before.ranges);
      if (!ranges) return before.ranges;
      const timestamp = Math.max(before.timestamp, this.#clock.now());
      const { succeeded } = yield* transact(this.#consensus, {
        conditions: [{ kind: 'revision', key: directoryKey, revision: entry?.revision ?? 0 }],
        operations: [
          { kind: 'put', key: directoryKey, value: JSON.stringify({ ranges, timestamp }) },
        ],
      });
      if (succeeded) return ranges;
    }
  }

  /**
   * For a caller who must know the outcome. It tries until the directory has moved on, after which
   * no earlier attempt can land. So `edit` may decline only for what the ranges say.
   */
  *changeForCertain(edit: Edit, lookAround?: () => Task<void>): Task<readonly ClusterRange[]> {
    for (;;) {
      try {
        return yield* this.change(edit, lookAround);
      } catch (error) {
        if (!(error instanceof ConsensusError)) throw error;
      }
      yield sleep(this.#environment, retryMs);
    }
  }
}
