/**
 * Both ends prove that they know the cluster's secret, which itself never crosses the wire.
 *
 *     dialler   magic, nonce
 *     listener  nonce
 *     dialler   HMAC(secret, "dialler", nonces, channel)
 *     listener  HMAC(secret, "listener", nonces, channel)
 *
 * The dialler proves first, so a stranger who connects gets nothing to guess the secret from. Under
 * TLS `channel` is a key of that session, so a proof cannot be relayed into another.
 */
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';

/** Its last byte is the version of all that nodes say to each other. */
const magic = Buffer.from('latchkey\x02', 'latin1');
const nonceBytes = 32;
const proofBytes = 32;

export async function dialHandshake(socket: Socket, secret: string): Promise<void> {
  const ours = randomBytes(nonceBytes);
  socket.write(Buffer.concat([magic, ours]));
  const theirs = await read(socket, nonceBytes, 'it differs in its version or its use of TLS');
  const nonces = Buffer.concat([ours, theirs]);
  socket.write(proof(socket, secret, 'dialler', nonces));
  const given = await read(socket, proofBytes, 'it has another LATCHKEY_CLUSTER_SECRET');
  check(given, proof(socket, secret, 'listener', nonces));
}

export async function acceptHandshake(socket: Socket, secret: string): Promise<void> {
  const opening = await read(socket, magic.length, 'it hung up');
  if (!opening.equals(magic)) throw new Error('it is no Latchkey node of this version');
  const ours = randomBytes(nonceBytes);
  const nonces = Buffer.concat([await read(socket, nonceBytes, 'it hung up'), ours]);
  socket.write(ours);
  check(await read(socket, proofBytes, 'it hung up'), proof(socket, secret, 'dialler', nonces));
  socket.write(proof(socket, secret, 'listener', nonces));
}

function proof(socket: Socket, secret: string, role: string, nonces: Buffer): Buffer {
  const hmac = createHmac('sha256', secret).update(magic).update(role).update(nonces);
  if (socket instanceof TLSSocket) {
    hmac.update(socket.exportKeyingMaterial(32, 'EXPORTER-latchkey', nonces));
  }
  return hmac.digest();
}

function check(given: Buffer, expected: Buffer): void {
  if (!timingSafeEqual(given, expected)) throw new Error('it has another LATCHKEY_CLUSTER_SECRET');
}

/** `hangUp` is what it means if the other end closes at this point. */
function read(socket: Socket, length: number, hangUp: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const attempt = (): void => {
      const bytes = socket.read(length) as Buffer | null;
      if (bytes === null && !socket.destroyed) return;
      socket.off('readable', attempt).off('close', attempt);
      if (bytes?.length === length) resolve(bytes);
      else
        reject(
          socket.errored?.message.includes('ECONNRESET') === false
            ? socket.errored
            : new Error(hangUp),
        );
    };
    socket.on('readable', attempt).on('close', attempt);
    attempt();
  });
}
