import type { Key } from '../../engine/bytes.ts';
import type { Coordinator, LockInfo, TxnSession } from '../api.ts';
import { forDisplay } from '../lock-waits.ts';
import type { Services } from './services.ts';
import { CoordinatedSession } from './session.ts';

export class NodeCoordinator implements Coordinator {
  readonly counters: Coordinator['counters'];
  readonly #services: Services;
  #lastInternalId = 0;

  constructor(services: Services, counters: Coordinator['counters']) {
    this.#services = services;
    this.counters = counters;
  }

  openSession(id: number): TxnSession {
    return new CoordinatedSession(this.#services, id);
  }

  openInternalSession(): TxnSession {
    return new CoordinatedSession(this.#services, --this.#lastInternalId);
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
