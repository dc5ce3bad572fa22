import type { Timestamp } from '../../txn/api.ts';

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
}

/** Hands committed notifications to this node's sessions that listen on one of their channels. */
export class NotificationHub {
  readonly #listeners = new Map<string, Set<Listener>>();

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

  /** Called in the order of commits. */
  publish(batch: NotificationBatch): void {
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
