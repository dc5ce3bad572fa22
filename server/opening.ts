/** A connection's first packets, which settle whether it is encrypted and what it is for. */
import {
  readOpeningPacket,
  smallMessageBytesMax,
  type OpeningPacket,
} from '../net/postgres/frontend.ts';
import { SqlError } from '../sql/errors.ts';
import type { Task } from '../txn/task.ts';
import { isLoopback } from './addresses.ts';
import type { Certificate } from './certificate.ts';
import type { Channel } from './sockets/channel.ts';

export interface EncryptionPolicy {
  /** Without it, TLS is declined. */
  readonly certificate: Certificate | undefined;
  /** Admits sessions from other machines without TLS. */
  readonly allowPlaintext: boolean;
}

/** Answers each kind of request for encryption once, until the client says what it came for. */
export function* readRequest(
  channel: Channel,
  address: string,
  { certificate, allowPlaintext }: EncryptionPolicy,
): Task<Extract<OpeningPacket, { kind: 'startup' | 'cancel' }>> {
  const declined = new Set<string>();
  for (;;) {
    while (!channel.reader.nextUntyped(smallMessageBytesMax)) yield* channel.moreInput();
    const packet = readOpeningPacket(channel.reader);
    // Before version 17, libpq never encrypts a cancel request. It holds no password.
    if (packet.kind === 'cancel') return packet;
    if (packet.kind === 'startup') {
      if (channel.encryption || allowPlaintext || isLoopback(address)) return packet;
      // SCRAM hides the password of a login, but nothing hides that of ALTER ROLE.
      throw new SqlError('28000', `connections from ${address} must use TLS`, {
        hint: 'Connect with sslmode=verify-full.',
      });
    }
    if (channel.encryption || declined.has(packet.kind)) {
      throw new SqlError('08P01', 'encryption was already negotiated');
    }
    if (packet.kind === 'ssl' && certificate) {
      // Whoever is on the path could have added these bytes, and they would pass for encrypted.
      if (channel.reader.backlog > 0) {
        throw new SqlError('08P01', 'received unencrypted data after SSL request');
      }
      channel.writer.answerEncryption(true);
      channel.encrypt(certificate);
    } else {
      declined.add(packet.kind);
      channel.writer.answerEncryption(false);
      channel.send();
    }
  }
}
