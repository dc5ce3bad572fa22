/**
 * Carries notifications between a cluster's nodes. Those of one node keep their order everywhere.
 * They are not in the log, so a crash or a broken connection can lose some; listeners are then
 * disconnected, which is how clients of PostgreSQL learn that they may have missed something.
 */
import type { Mesh } from '../../txn/cluster/mesh-api.ts';
import type { Method } from '../../txn/cluster/network.ts';
import type { Wait } from '../../txn/task.ts';
import type { NotificationBatch, NotificationHub } from './hub.ts';

const notify: Method<NotificationBatch> = { name: 'notify' };

interface Outgoing {
  readonly batch: NotificationBatch;
  durable: boolean;
}

export class Relay {
  readonly #mesh: Mesh;
  readonly #outgoing: Outgoing[] = [];

  constructor(mesh: Mesh, hub: NotificationHub) {
    this.#mesh = mesh;
    mesh.network.receive(notify, (batch) => hub.dispatch(batch));
    mesh.network.onBroken((node, direction) => {
      if (direction === 'from' && !mesh.membership.member(node)?.draining) hub.reportGap();
    });
  }

  /** Sends the batch once its commit has passed `durability`. */
  send(batch: NotificationBatch, durability: Wait | undefined): void {
    const outgoing = { batch, durable: durability === undefined };
    this.#outgoing.push(outgoing);
    if (!durability) return this.#flush();
    // After an error the node restarts, and the others see its connections break.
    durability((error) => {
      outgoing.durable = error === undefined;
      this.#flush();
    });
  }

  #flush(): void {
    const { membership, network } = this.#mesh;
    const waiting = this.#outgoing.findIndex(({ durable }) => !durable);
    for (const { batch } of this.#outgoing.splice(0, waiting < 0 ? Infinity : waiting)) {
      for (const { id, state } of membership.members()) {
        const running = state === 'live' || state === 'joining';
        if (running && id !== membership.self.id) network.send(id, notify, batch);
      }
    }
  }
}
