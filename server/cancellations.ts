import { randomInt } from 'node:crypto';
import type { Session } from '../sql/session/session.ts';
import { isSessionOf } from '../sql/session/session-ids.ts';
import type { Mesh } from '../txn/cluster/mesh-api.ts';
import type { Method } from '../txn/cluster/network.ts';

export interface CancelRequest {
  readonly processId: number;
  readonly secretKey: number;
}

const cancelMethod: Method<CancelRequest> = { name: 'cancel' };

/** Cancel requests, which come on a connection of their own and prove themselves with a key. */
export class Cancellations {
  readonly #sessions = new Map<number, { session: Session; secretKey: number }>();
  #mesh: Mesh | undefined;

  /** Gives the session's secret key. */
  add(session: Session): number {
    const secretKey = randomInt(-(2 ** 31), 2 ** 31);
    this.#sessions.set(session.id, { session, secretKey });
    return secretKey;
  }

  remove(session: Session): void {
    this.#sessions.delete(session.id);
  }

  /** Behind a load balancer, a request may reach any node of a cluster. */
  forwardThrough(mesh: Mesh | undefined): void {
    this.#mesh = mesh;
    mesh?.network.receive(cancelMethod, (request) => this.#cancel(request));
  }

  request(request: CancelRequest): void {
    if (!this.#mesh || this.#sessions.has(request.processId)) return this.#cancel(request);
    for (const { id, state } of this.#mesh.membership.members()) {
      if (state === 'live' && isSessionOf(id, request.processId)) {
        this.#mesh.network.send(id, cancelMethod, request);
      }
    }
  }

  #cancel({ processId, secretKey }: CancelRequest): void {
    const entry = this.#sessions.get(processId);
    if (entry?.secretKey === secretKey) entry.session.cancel();
  }
}
