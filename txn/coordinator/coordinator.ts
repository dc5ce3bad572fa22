import type { Key } from '../../engine/bytes.ts';
import type { Coordinator, LockInfo, TxnSession } from '../api.ts';
import { forDisplay } from '../lock-waits.ts';
import type { Task } from '../task.ts';
import type { Services } from './services.ts';
import { CoordinatedSession } from './session.ts';

export class NodeCoordinator implements Coordinator {
  readonly counters: Coordinator['counters'];
  readonly cluster: Coordinator['cluster'];
  readonly #services: Services;
  #internalSessions = 0;

  constructor(services: Services, counters: Coordinator['counters']) {
    this.#services = services;
    this.counters = counters;
    this.cluster = services.peers?.cluster;
  }

  openSession(id: number): TxnSession {
    return new CoordinatedSession(this.#services, id);
  }

  openInternalSession(): TxnSession {
    const node = this.#services.peers?.self.holder;
    const count = ++this.#internalSessions;
    const id = node === undefined ? count : count * 1024 + (node % 1024);
    return new CoordinatedSession(this.#services, -id);
  }

  finishResolution(): Task<void> {
    return this.#services.janitor.catchUp();
  }

  uniqueKey(): Key {
    return this.#services.uniqueKeys.next();
  }

  locks(): LockInfo[] {
    return this.#services.locks.list().map(forDisplay);
  }

  blockers(sessionId: number): number[] {
    const { locks, participants } = this.#services;
    const participant = participants.get(sessionId);
    return participant ? locks.blockers(participant.owner) : [];
  }
}
