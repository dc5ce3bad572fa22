/** The server's side of SCRAM-SHA-256 (RFC 5802 and RFC 7677), without channel binding. */
import { createHash, createHmac, pbkdf2Sync, randomBytes, timingSafeEqual } from 'node:crypto';
import { saslprep } from '@mongodb-js/saslprep';
import { SqlError } from '../sql/errors.ts';

export const scramMechanism = 'SCRAM-SHA-256';

const iterations = 4096;
const keyBytes = 32;

/** Enough to check a password, and not enough to log in with. */
export interface Verifier {
  readonly salt: Buffer;
  readonly storedKey: Buffer;
  readonly serverKey: Buffer;
}

function hmac(key: Buffer, text: string): Buffer {
  return createHmac('sha256', key).update(text).digest();
}

function sha256(bytes: Uint8Array): Buffer {
  return createHash('sha256').update(bytes).digest();
}

/** Like libpq, takes a password that SASLprep refuses as it is. */
function normalize(password: string): string {
  try {
    return saslprep(password) || password;
  } catch {
    return password;
  }
}

export function createVerifier(password: string): Verifier {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(normalize(password), salt, iterations, keyBytes, 'sha256');
  return {
    salt,
    storedKey: sha256(hmac(salted, 'Client Key')),
    serverKey: hmac(salted, 'Server Key'),
  };
}

function malformed(detail: string): SqlError {
  return new SqlError('08P01', 'malformed SCRAM message', { detail });
}

/** One login. The user name inside the messages is ignored: the startup packet names the role. */
export class ScramExchange {
  /** The server's first message. */
  readonly challenge: string;
  readonly #verifier: Verifier;
  readonly #header: string;
  readonly #clientFirstBare: string;
  readonly #nonce: string;

  constructor(verifier: Verifier, clientFirst: string) {
    if (clientFirst.startsWith('p=')) throw malformed('Channel binding was not offered.');
    if (/^[ny],a=/.test(clientFirst)) {
      throw new SqlError('0A000', 'client uses authorization identity, but it is not supported');
    }
    const match = /^([ny],,)(n=[^,]*,r=([!-+\--~]+)(?:,.*)?)$/s.exec(clientFirst);
    if (!match) throw malformed('The first message is not a header, a user name and a nonce.');
    this.#verifier = verifier;
    this.#header = match[1];
    this.#clientFirstBare = match[2];
    this.#nonce = match[3] + randomBytes(18).toString('base64');
    this.challenge = `r=${this.#nonce},s=${verifier.salt.toString('base64')},i=${iterations}`;
  }

  /** The server's final message, or undefined if the password is wrong. */
  verify(clientFinal: string): string | undefined {
    const match = /^(c=([^,]*),r=([^,]*)(?:,.*)?),p=([A-Za-z\d+/]{43}=)$/s.exec(clientFinal);
    if (!match) throw malformed('The final message is not a binding, a nonce and a proof.');
    const [, withoutProof, binding, nonce, proof] = match;
    if (binding !== btoa(this.#header)) throw malformed('The channel binding does not match.');
    if (nonce !== this.#nonce) throw malformed('The nonce does not match.');

    const { storedKey, serverKey } = this.#verifier;
    const transcript = `${this.#clientFirstBare},${this.challenge},${withoutProof}`;
    const signature = hmac(storedKey, transcript);
    const clientKey = Buffer.from(proof, 'base64').map((byte, index) => byte ^ signature[index]);
    if (!timingSafeEqual(sha256(clientKey), storedKey)) return undefined;
    return `v=${hmac(serverKey, transcript).toString('base64')}`;
  }
}
