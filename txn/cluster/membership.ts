import type { Task } from '../task.ts';
import type { Member, Membership } from './mesh-api.ts';
import type { NodeId } from './network.ts';
import { isRunning, type Roster } from './roster.ts';

interface MembershipParts {
  readonly roster: Roster;
  readonly selfId: () => NodeId | undefined;
  readonly isServing: () => boolean;
}

/** The roster as the rest of a node sees it, once the node has joined. */
export class RosterMembership implements Membership {
  readonly isServing: () => boolean;
  readonly #roster: Roster;
  readonly #selfId: () => NodeId | undefined;

  constructor({ roster, selfId, isServing }: MembershipParts) {
    this.#roster = roster;
    this.#selfId = selfId;
    this.isServing = isServing;
  }

  get clusterId(): string {
    return this.#roster.clusterId as string;
  }

  get self(): Member {
    return this.#roster.record(this.#selfId() as NodeId) as Member;
  }

  /** A node that tried to join and failed never was a member. */
  members(): readonly Member[] {
    return this.#roster.records().filter((record) => record.wasEverLive || isRunning(record));
  }

  member(id: NodeId): Member | undefined {
    return this.#roster.record(id);
  }

  hasEnded(id: NodeId, incarnation: number): boolean {
    return this.#roster.hasEnded(id, incarnation);
  }

  onChange(listener: () => void): () => void {
    return this.#roster.onChange(listener);
  }

  refresh(): Task<void> {
    return this.#roster.refresh();
  }

  *drain(id: NodeId): Task<void> {
    yield* this.refresh();
    yield* this.#roster.update(id, (record) => ({ ...record, draining: true }));
  }

  *remove(id: NodeId): Task<void> {
    yield* this.refresh();
    yield* this.#roster.update(id, (record) => {
      const state = isRunning(record) ? record.state : 'removed';
      return { ...record, state, draining: true, barred: true };
    });
  }
}
