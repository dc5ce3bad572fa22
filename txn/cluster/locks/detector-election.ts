/**
 * One key in etcd says which node hosts the deadlock detector and in which protocol version. Its
 * revision is the epoch, so a change of either starts an empty graph. Any member may change it.
 */
import type { Environment } from '../../../engine/environment.ts';
import type { ProtocolVersion, Term } from '../../deadlock/messages.ts';
import { Fiber, type Task } from '../../task.ts';
import { Signal } from '../../waits.ts';
import { ConsensusError, keySpan, readKey, transact, type Consensus } from '../consensus.ts';
import type { Membership } from '../mesh-api.ts';
import type { NodeId } from '../network.ts';
import { presentMembers } from './peers.ts';

const key = 'detector';
/** A watch is only a hint. */
const pollIntervalMs = 1000;

interface Stored {
  readonly host: NodeId;
  readonly incarnation: number;
  readonly version: ProtocolVersion;
  /** What the operator asked for. */
  readonly chosen: ProtocolVersion;
}

export interface Office extends Term {
  readonly host: NodeId;
  readonly incarnation: number;
}

export class DetectorElection {
  /** Makes this node take over from a host that is alive but out of its reach. */
  hostIsSilent = false;
  readonly #environment: Environment;
  readonly #consensus: Consensus;
  readonly #membership: Membership;
  readonly #onOffice: (office: Office) => void;
  readonly #changed = new Signal();
  readonly #subscriptions: (() => void)[];
  #epoch = 0;
  #due = false;
  #closed = false;

  /** `onOffice` hears of ever higher epochs. */
  constructor(
    environment: Environment,
    consensus: Consensus,
    membership: Membership,
    onOffice: (office: Office) => void,
  ) {
    this.#environment = environment;
    this.#consensus = consensus;
    this.#membership = membership;
    this.#onOffice = onOffice;
    this.#subscriptions = [
      consensus.watch(keySpan(key), this.#wake),
      membership.onChange(this.#wake),
    ];
    new Fiber((resume) => environment.defer(resume)).run(this.#keepUp(), (error) => {
      if (error) throw error;
    });
  }

  *choose(version: ProtocolVersion): Task<void> {
    yield* this.#membership.refresh();
    yield* this.#settle(version);
  }

  close(): void {
    this.#closed = true;
    for (const cancel of this.#subscriptions) cancel();
    this.#wake();
  }

  readonly #wake = (): void => {
    this.#due = true;
    this.#changed.notify();
  };

  *#keepUp(): Task<void> {
    while (!this.#closed) {
      this.#due = false;
      try {
        yield* this.#settle(undefined);
      } catch (error) {
        // The present host carries on while etcd is away.
        if (!(error instanceof ConsensusError)) throw error;
      }
      if (this.#due) continue;
      const cancelPoll = this.#environment.setTimer(pollIntervalMs, this.#wake);
      yield this.#changed.wait;
      cancelPoll();
    }
  }

  /** Reads the key, and rewrites it until it is as it should be. */
  *#settle(choice: ProtocolVersion | undefined): Task<void> {
    let refreshed = choice !== undefined;
    while (!this.#closed) {
      const entry = yield* readKey(this.#consensus, key);
      const stored = entry && (JSON.parse(entry.value) as Stored);
      if (entry && stored) this.#announce(stored, entry.revision);
      const value = JSON.stringify(this.#wanted(stored, choice ?? stored?.chosen ?? 2));
      if (value === entry?.value) return;
      if (choice === undefined && !this.#membership.isServing()) return;
      if (refreshed) {
        const conditions = [{ kind: 'revision', key, revision: entry?.revision ?? 0 } as const];
        yield* transact(this.#consensus, { conditions, operations: [{ kind: 'put', key, value }] });
      } else {
        // Members with different views would undo each other's writes.
        yield* this.#membership.refresh();
      }
      refreshed = !refreshed;
    }
  }

  #wanted(stored: Stored | undefined, chosen: ProtocolVersion): Stored {
    const membership = this.#membership;
    const { id: host, incarnation } =
      stored && !this.hostIsSilent && !membership.hasEnded(stored.host, stored.incarnation)
        ? { id: stored.host, incarnation: stored.incarnation }
        : membership.self;
    const supported = presentMembers(membership).every(({ detectorVersions }) =>
      detectorVersions.includes(chosen),
    );
    return { host, incarnation, version: supported ? chosen : 1, chosen };
  }

  #announce({ host, incarnation, version }: Stored, revision: number): void {
    // A lock table spends its first epoch on a detector of its own.
    const epoch = revision + 1;
    if (epoch <= this.#epoch || this.#closed) return;
    this.#epoch = epoch;
    this.hostIsSilent = false;
    this.#onOffice({ host, incarnation, version, epoch });
  }
}
