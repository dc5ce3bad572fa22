import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import type { Listener, NotificationBatch } from './hub.ts';

/** A listener that falls further behind is disconnected, so that it cannot hold up the senders. */
const backlogBytesMax = 128 * 1024 * 1024;
const retryMs = { reading: 1, stalled: 100 };

/** One session's channels, and what has come on them but cannot be sent yet. */
export class Inbox implements Listener {
  readonly channels = new Set<string>();
  readonly #session: Session;
  #batches: NotificationBatch[] = [];
  /** The next notification to send: its batch, and its place there. */
  #batch = 0;
  #place = 0;
  #bytes = 0;
  #retry: NodeJS.Timeout | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  listen(channel: string): void {
    this.channels.add(channel);
    this.#session.server.notifications.subscribe(this.#session.database.id, channel, this);
  }

  /** Without a channel, stops listening on all. */
  unlisten(channel?: string): void {
    const { server, database } = this.#session;
    for (const each of channel === undefined ? this.channels : [channel]) {
      this.channels.delete(each);
      server.notifications.unsubscribe(database.id, each, this);
    }
    if (this.channels.size > 0) return;
    clearTimeout(this.#retry);
    this.#retry = undefined;
    this.#batches = [];
    this.#batch = this.#place = this.#bytes = 0;
  }

  receive(batch: NotificationBatch): void {
    this.#batches.push(batch);
    this.#bytes += batch.bytes;
    if (this.#bytes <= backlogBytesMax) return this.deliver();
    this.disconnect(
      new SqlError(
        '54000',
        'terminating connection because it is too far behind on notifications',
        {
          hint: 'A listener must keep reading, and must not stay in one transaction for long.',
        },
      ),
    );
  }

  disconnect(error: SqlError): void {
    this.unlisten();
    this.#session.terminate(error);
  }

  /** Sends what the client will take, if the session is between transactions. */
  deliver(): void {
    if (this.#bytes === 0) return;
    const session = this.#session;
    if (session.activity.active || session.status !== 'I') return;
    const wasCongested = session.client.congested;
    while (this.#bytes > 0 && !session.client.congested) this.#sendNext();
    // Dropping from the front one at a time would be quadratic.
    if (this.#batch * 2 >= this.#batches.length) {
      this.#batches.splice(0, this.#batch);
      this.#batch = 0;
    }
    if (this.#bytes === 0) return;
    const retry = (): void => {
      this.#retry = undefined;
      this.deliver();
    };
    this.#retry ??= setTimeout(retry, wasCongested ? retryMs.stalled : retryMs.reading);
  }

  #sendNext(): void {
    const session = this.#session;
    const { notifications, senderId, timestamp, bytes } = this.#batches[this.#batch];
    const { channel, payload } = notifications[this.#place];
    if (this.channels.has(channel)) {
      session.txn.dependOn(timestamp);
      session.reveal();
      session.client.notification(senderId, channel, payload);
    }
    if (++this.#place < notifications.length) return;
    this.#place = 0;
    this.#batch++;
    this.#bytes -= bytes;
  }
}
