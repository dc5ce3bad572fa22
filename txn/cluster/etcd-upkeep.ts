/** Keeps etcd small, and says how full it is. Nobody reads or watches old revisions. */
import type { Environment } from '../../engine/environment.ts';
import { Fiber, type Task } from '../task.ts';
import { sleep } from '../waits.ts';
import {
  ask,
  despiteOutage,
  type Consensus,
  type ConsensusStatus,
  type Revision,
} from './consensus.ts';
import type { Membership } from './mesh-api.ts';
import type { MeshLog } from './mesh-settings.ts';

export interface EtcdUpkeepOptions {
  readonly environment: Environment;
  readonly consensus: Consensus;
  readonly membership: Membership;
  readonly quotaBytes: number;
  readonly log: MeshLog;
}

const stopped = new Error('the node is closing');

/** A small quota fills between two looks at the usual pace. */
const intervalMs = { usual: 500, pressed: 100 };
const pressed = 0.25;

export class EtcdUpkeep {
  readonly #options: EtcdUpkeepOptions;
  readonly #fiber: Fiber;
  #pressure = 0;
  #seenRevision: Revision = 0;

  constructor(options: EtcdUpkeepOptions) {
    this.#options = options;
    this.#fiber = new Fiber((resume) => options.environment.defer(resume));
    this.#fiber.run(this.#run(), (error) => {
      if (error !== stopped) throw error;
    });
  }

  /** The part of the quota that was in use when etcd was last asked. */
  get pressure(): number {
    return this.#pressure;
  }

  stop(): void {
    this.#fiber.interrupt(stopped);
  }

  *#run(): Task<void> {
    for (;;) {
      yield* despiteOutage(this.#round());
      const pace = this.#pressure > pressed ? intervalMs.pressed : intervalMs.usual;
      yield sleep(this.#options.environment, pace);
    }
  }

  *#round(): Task<void> {
    const { consensus, membership, quotaBytes, log } = this.#options;
    const { usedBytes, revision } = yield* ask<ConsensusStatus>((done) => consensus.status(done));
    const pressure = usedBytes / quotaBytes;
    if (pressure > 0.75 && this.#pressure <= 0.75) log.warn('etcd is three quarters full');
    this.#pressure = pressure;
    // Watches that are a round behind survive. Under pressure every node compacts, since the one
    // whose job it is may be dying.
    const target = pressure > pressed ? revision : this.#seenRevision;
    this.#seenRevision = revision;
    const first = membership.members().find(({ state }) => state === 'live');
    if (target === 0 || (first?.id !== membership.self.id && pressure <= pressed)) return;
    yield* ask((done) => consensus.compact(target, done));
  }
}
