/** The steps by which an incarnation becomes a live member. */
import type { Timestamp } from '../api.ts';
import type { Task } from '../task.ts';
import { sleep } from '../waits.ts';
import type { ClockSampler, ClockSamplerParts } from './clock-sampler.ts';
import { ConsensusError } from './consensus.ts';
import type { Links } from './links.ts';
import type { Liveness } from './liveness.ts';
import { MembershipError } from './mesh-errors.ts';
import type { MeshSettings } from './mesh-settings.ts';
import type { Sender } from './network.ts';
import { isRunning, type MemberRecord } from './roster.ts';

export interface Applicant {
  /** Chosen at random and kept in the data directory before the first join. */
  readonly storeId: string;
  readonly sqlAddress: string;
  readonly detectorVersions: readonly number[];
}

export interface AdmissionParts extends Applicant, ClockSamplerParts {
  readonly links: Links;
  readonly liveness: Liveness;
  readonly sampler: ClockSampler;
}

const pollMs = 10;
/** A clock that is further behind the data was set wrong, then or now. */
const clockWaitMsMax = 60_000;

const settingNames: Record<keyof MeshSettings, string> = {
  maxClockOffsetMs: '--max-clock-offset',
  maxClockDrift: '--max-clock-drift',
  livenessMs: 'the liveness period',
};

export class Admission {
  readonly #parts: AdmissionParts;

  constructor(parts: AdmissionParts) {
    this.#parts = parts;
  }

  /** Records a new incarnation as joining, once the one before it has ended. */
  *register(issued: Timestamp): Task<Sender> {
    const { environment, roster } = this.#parts;
    yield* this.#waitForPhysicalTime(issued);
    const attempt = environment.random();
    const previous = (): MemberRecord | undefined =>
      roster.records().find(({ storeId }) => storeId === this.#parts.storeId);
    yield* this.#persist(this.#parts.liveness.intervalMs / 4, () => this.#apply(previous, attempt));
    const { id, incarnation } = previous() as MemberRecord;
    return { node: id, incarnation };
  }

  /** Waits until every member has sampled this node's clock, and this node every member's. */
  *waitUntilCounted(self: Sender): Task<void> {
    yield* this.#persist(pollMs, () => this.#uncounted(self));
    // A clock that is counted may still be behind the reads that an earlier incarnation served.
    if (self.incarnation > 1) yield* this.#waitForPhysicalTime(this.#parts.bound.departedCeiling);
  }

  *goLive(self: Sender): Task<void> {
    yield* this.#persist(pollMs, () => this.#declareLive(self));
  }

  *#declareLive(self: Sender): Task<undefined> {
    yield* this.#parts.liveness.beat(self);
    yield* this.#parts.roster.update(self.node, (record) =>
      record.incarnation === self.incarnation && record.state === 'joining'
        ? { ...record, state: 'live', wasEverLive: true }
        : undefined,
    );
    return undefined;
  }

  *#apply(previous: () => MemberRecord | undefined, attempt: number): Task<string | undefined> {
    const { environment, roster, links, settings, storeId, sqlAddress } = this.#parts;
    yield* roster.refresh();
    if (roster.clusterId === undefined) {
      const digits = (): string => Math.floor(environment.random() * 16).toString(16);
      yield* roster.found(Array.from({ length: 16 }, digits).join(''));
    }
    const last = previous();
    if (last?.attempt === attempt) return undefined;
    if (last?.barred) {
      throw new MembershipError(
        `node ${last.id} has been removed from the cluster; start it on an empty data directory`,
        true,
      );
    }
    if (last && isRunning(last)) {
      return `node ${last.id} is running at ${last.address} on a copy of this data directory`;
    }
    const disagreement = this.#disagreement();
    if (disagreement !== undefined) return disagreement;
    yield* roster.register({
      id: last?.id ?? (roster.records().at(-1)?.id ?? 0) + 1,
      incarnation: (last?.incarnation ?? 0) + 1,
      state: 'joining',
      draining: false,
      address: links.address,
      sqlAddress,
      detectorVersions: this.#parts.detectorVersions,
      storeId,
      attempt,
      settings,
      wasEverLive: last?.wasEverLive ?? false,
      barred: false,
      finalClock: last ? last.finalClock : 0,
    });
    return previous()?.attempt === attempt ? undefined : 'other nodes keep joining first';
  }

  #disagreement(): string | undefined {
    const { roster, settings } = this.#parts;
    for (const record of roster.records().filter(isRunning)) {
      for (const name of Object.keys(settingNames) as (keyof MeshSettings)[]) {
        if (record.settings[name] === settings[name]) continue;
        const values = `${settings[name]} here and ${record.settings[name]} on node ${record.id}`;
        return `${settingNames[name]} must be the same on all nodes, but is ${values}`;
      }
    }
    return undefined;
  }

  *#uncounted(self: Sender): Task<string | undefined> {
    const { bound, sampler, network, links, roster } = this.#parts;
    if (roster.hasEnded(self.node, self.incarnation)) {
      throw new MembershipError('this node expired while it was joining');
    }
    const fault = sampler.clockFault(self.node, false);
    if (fault !== undefined) throw new MembershipError(fault);
    sampler.pingAll();
    for (const { record, pong } of bound.peers.values()) {
      const peer = `node ${record.id} at ${record.address}`;
      if (!pong) return `could not reach ${peer}: ${network.failure(record.id) ?? 'no answer'}`;
      if (!pong.counted) return `${peer} could not reach this node at ${links.address}`;
    }
    return this.#disagreement();
  }

  /** Repeats `step` while it names an obstacle, for long enough to see a dead node expire. */
  *#persist(intervalMs: number, step: () => Task<string | undefined>): Task<void> {
    const { environment, settings, liveness } = this.#parts;
    const deadlineMs = environment.monotonicMs() + 3 * settings.livenessMs;
    for (;;) {
      let obstacle: string | undefined;
      try {
        obstacle = yield* step();
      } catch (error) {
        if (!(error instanceof ConsensusError)) throw error;
        obstacle = `could not use etcd: ${error.message}`;
        if (error.failure === 'refused') throw new MembershipError(obstacle);
        yield* liveness.recoverFrom(error);
      }
      if (obstacle === undefined) return;
      if (environment.monotonicMs() > deadlineMs) throw new MembershipError(obstacle);
      yield sleep(environment, intervalMs);
    }
  }

  /** Jumping there instead would be a step, and break the peers' bounds. */
  *#waitForPhysicalTime(timestamp: Timestamp): Task<void> {
    const { environment, physical, log } = this.#parts;
    const behindMs = (): number => (timestamp + 1 - physical.now()) / 1000;
    const lag = `this node's clock is ${Math.ceil(behindMs() / 1000)} s behind its newest data`;
    if (behindMs() > clockWaitMsMax) throw new MembershipError(lag);
    if (behindMs() > 1000) log.warn(`${lag}; waiting for it to catch up`);
    while (behindMs() > 0) yield sleep(environment, Math.max(behindMs(), 1));
  }
}
