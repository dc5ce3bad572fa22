import type { Environment } from '../../engine/environment.ts';
import type { ProtocolVersion } from '../deadlock/messages.ts';
import { LockTable } from '../locks/lock-table.ts';
import type { Task } from '../task.ts';
import type { Consensus } from './consensus.ts';
import { DetectorElection } from './locks/detector-election.ts';
import { DetectorLink } from './locks/detector-link.ts';
import { presentPeers } from './locks/peers.ts';
import { ReplicatedLocks } from './locks/replicated-locks.ts';
import type { Mesh } from './mesh-api.ts';
import { callNode, NetworkError, type Method } from './network.ts';

const blockersMethod: Method<number, number[]> = { name: 'locks.blockers' };
const blockersTimeoutMs = 1000;

/** How often what may have been lost is sent again. Nothing waits for this while all is well. */
const repairIntervalMs = 100;

export interface ClusterLocksOptions {
  readonly environment: Environment;
  readonly mesh: Pick<Mesh, 'membership' | 'network'>;
  readonly consensus: Consensus;
  readonly log: { info(message: string): void };
}

/** One node's part in the cluster's locks and in its one deadlock detector. */
export class ClusterLocks {
  readonly table = new LockTable();
  readonly named: ReplicatedLocks;
  readonly #mesh: ClusterLocksOptions['mesh'];
  readonly #link: DetectorLink;
  readonly #election: DetectorElection;
  #cancelRepair: () => void;

  constructor({ environment, mesh, consensus, log }: ClusterLocksOptions) {
    this.#mesh = mesh;
    mesh.network.serve(blockersMethod, (id, call) => call.reply(this.table.blockersOfSession(id)));
    this.named = new ReplicatedLocks(environment, mesh, this.table);
    this.#link = new DetectorLink(environment, mesh, this.table);
    this.#election = new DetectorElection(environment, consensus, mesh.membership, (office) => {
      log.info(`node ${office.host} detects deadlocks with protocol V${office.version}`);
      this.#link.follow(office);
    });
    const repair = (): void => {
      this.#cancelRepair = environment.setTimer(repairIntervalMs, repair);
      this.named.repair();
      this.#link.repair();
      this.#election.hostIsSilent = this.#link.hostIsSilent;
    };
    this.#cancelRepair = environment.setTimer(0, repair);
  }

  /**
   * Chooses the cluster's detector protocol, for good. Version 2 takes effect once every member
   * supports it. Throws `ConsensusError`.
   */
  chooseDetectorVersion(version: ProtocolVersion): Task<void> {
    return this.#election.choose(version);
  }

  /** Whom a session waits for, on whichever node it does. A node out of reach shows nobody. */
  *blockers(sessionId: number): Task<number[]> {
    const { membership, network } = this.#mesh;
    let found = this.table.blockersOfSession(sessionId);
    for (const { id } of presentPeers(membership)) {
      if (found.length > 0) break;
      try {
        found = yield* callNode(network, id, blockersMethod, sessionId, blockersTimeoutMs);
      } catch (error) {
        if (!(error instanceof NetworkError)) throw error;
      }
    }
    return found;
  }

  /** The graph's own counters move only on the host. */
  counters(): Record<string, number> {
    return { ...this.table.counters(), ...this.#link.counters() };
  }

  close(): void {
    this.#cancelRepair();
    this.#election.close();
  }
}
