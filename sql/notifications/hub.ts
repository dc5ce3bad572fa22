import type { Timestamp } from '../../txn/api.ts';
import type { Mesh } from '../../txn/cluster/mesh-api.ts';
import type { Wait } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import { Relay } from './relay.ts';

export interface Notification {
  readonly channel: string;
  readonly payload: string;
}

/** What one transaction sent. All its listeners share it. */
export interface NotificationBatch {
  readonly databaseId: number;
  readonly senderId: number;
  /** Of the commit, which must be durable before a client hears of it. */
  readonly timestamp: Timestamp;
  readonly notifications: readonly Notification[];
  readonly bytes: number;
}

export interface Listener {
  receive(batch: NotificationBatch): void;
  disconnect(error: SqlError): void;
}

/** Hands committed notifications to this node's sessions that listen on one of their channels. */
export class NotificationHub {
  readonly #listeners = new Map<string, Set<Listener>>();
  readonly #relay: Relay | undefined;

  constructor(mesh: Mesh | undefined) {
    this.#relay = mesh && new Relay(mesh, this);
  }

  subscribe(databaseId: number, channel: string, listener: Listener): void {
    const topic = topicOf(databaseId, channel);
    this.#listeners.set(topic, (this.#listeners.get(topic) ?? new Set<Listener>()).add(listener));
  }

  unsubscribe(databaseId: number, channel: string, listener: Listener): void {
    const topic = topicOf(databaseId, channel);
    const listeners = this.#listeners.get(topic);
    listeners?.delete(listener);
    if (listeners?.size === 0) this.#listeners.delete(topic);
  }

  /** Called in the order of this node's commits. `durability` is the commit's. */
  publish(batch: NotificationBatch, durability: Wait | undefined): void {
    this.dispatch(batch);
    this.#relay?.send(batch, durability);
  }

  /** Tells every listener that it may have missed something, in the only way there is. */
  reportGap(): void {
    const message =
      'terminating connection because notifications from another node may have been lost';
    const everyone = new Set([...this.#listeners.values()].flatMap((listeners) => [...listeners]));
    for (const listener of everyone) {
      listener.disconnect(new SqlError('57P01', message, { hint: 'Connect and LISTEN again.' }));
    }
  }

  dispatch(batch: NotificationBatch): void {
    const audience = new Set<Listener>();
    for (const channel of new Set(batch.notifications.map((each) => each.channel))) {
      for (const listener of this.#listeners.get(topicOf(batch.databaseId, channel)) ?? []) {
        audience.add(listener);
      }
    }
    for (const listener of audience) listener.receive(batch);
  }
}

function topicOf(databaseId: number, channel: string): string {
  return `${databaseId} ${channel}`;
}
