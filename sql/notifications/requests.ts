import type { Timestamp } from '../../txn/api.ts';
import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { invalidParameter } from '../types/errors.ts';
import type { Notification } from './hub.ts';

const channelBytesMax = 63;
const payloadBytesMax = 7999;
const transactionBytesMax = 32 * 1024 * 1024;
/** Roughly what a notification costs besides its text. */
const overheadBytes = 64;

type Request =
  | { readonly kind: 'listen'; readonly channel: string }
  | { readonly kind: 'unlisten'; readonly channel: string | undefined }
  | ({ readonly kind: 'notify'; readonly bytes: number } & Notification);

/** A transaction's LISTEN, UNLISTEN and NOTIFY, none of which has an effect before the commit. */
export class NotificationRequests {
  readonly #requests: Request[] = [];
  /** A notification that repeats an earlier one of the transaction is dropped. */
  readonly #sent = new Set<string>();
  #bytes = 0;

  /** Also serves as a mark for `rollbackTo`. */
  get count(): number {
    return this.#requests.length;
  }

  listen(channel: string): void {
    this.#requests.push({ kind: 'listen', channel });
  }

  unlisten(channel?: string): void {
    this.#requests.push({ kind: 'unlisten', channel });
  }

  notify(channel: string, payload: string): void {
    const channelBytes = Buffer.byteLength(channel);
    const payloadBytes = Buffer.byteLength(payload);
    if (channelBytes === 0) throw invalidParameter('channel name cannot be empty');
    if (channelBytes > channelBytesMax) throw invalidParameter('channel name too long');
    if (payloadBytes > payloadBytesMax) throw invalidParameter('payload string too long');
    const bytes = channelBytes + payloadBytes + overheadBytes;
    const request = { kind: 'notify', channel, payload, bytes } as const;
    if (this.#sent.has(identity(request))) return;
    if (this.#bytes + bytes > transactionBytesMax) {
      throw new SqlError('54000', 'too many notifications in the NOTIFY queue', {
        detail: `One transaction may send ${transactionBytesMax} bytes of notifications.`,
      });
    }
    this.#requests.push(request);
    this.#sent.add(identity(request));
    this.#bytes += bytes;
  }

  rollbackTo(count: number): void {
    for (const request of this.#requests.splice(count)) {
      if (request.kind !== 'notify') continue;
      this.#sent.delete(identity(request));
      this.#bytes -= request.bytes;
    }
  }

  /** Channels change first, so a transaction hears what it sent before its own LISTEN. */
  commit({ inbox, server, database, id, txn }: Session, timestamp: Timestamp): void {
    const notifications: Notification[] = [];
    for (const request of this.#requests) {
      if (request.kind === 'notify') notifications.push(request);
      else if (request.kind === 'listen') inbox.listen(request.channel);
      else inbox.unlisten(request.channel);
    }
    if (notifications.length === 0) return;
    const bytes = this.#bytes;
    const batch = { databaseId: database.id, senderId: id, timestamp, notifications, bytes };
    txn.dependOn(timestamp);
    server.notifications.publish(batch, txn.durability());
  }
}

/** Text holds no zero byte. */
function identity({ channel, payload }: Notification): string {
  return `${channel}\0${payload}`;
}
