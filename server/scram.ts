/** The server's side of SCRAM-SHA-256 (RFC 5802 and RFC 7677). */
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { hmac, sha256, type Verifier } from '../sql/access/passwords.ts';
import { SqlError } from '../sql/errors.ts';

const unbound = 'SCRAM-SHA-256';
const bound = 'SCRAM-SHA-256-PLUS';

export function scramMechanisms(binding: Buffer | undefined): string[] {
  return binding ? [bound, unbound] : [unbound];
}

function malformed(detail: string): SqlError {
  return new SqlError('08P01', 'malformed SCRAM message', { detail });
}

/** One login. The user name inside the messages is ignored: the startup packet names the role. */
export class ScramExchange {
  /** The server's first message. */
  readonly challenge: string;
  readonly #verifier: Verifier;
  /** What the final message must repeat: the header, and the channel's binding if it is used. */
  readonly #binding: string;
  readonly #clientFirstBare: string;
  readonly #nonce: string;

  constructor(verifier: Verifier, mechanism: string, clientFirst: string, binding?: Buffer) {
    const used = mechanism === bound ? binding : undefined;
    if (clientFirst.startsWith('p=') !== (used !== undefined)) {
      throw malformed('The use of channel binding does not match the mechanism.');
    }
    // The client could have bound the login, but somebody has removed the offer.
    if (binding && clientFirst.startsWith('y')) {
      throw new SqlError('28000', 'SCRAM channel binding negotiation error');
    }
    if (/^[ny],a=/.test(clientFirst)) {
      throw new SqlError('0A000', 'client uses authorization identity, but it is not supported');
    }
    const match = /^((?:[ny]|p=tls-server-end-point),,)(n=[^,]*,r=([!-+\--~]+)(?:,.*)?)$/s.exec(
      clientFirst,
    );
    if (!match) throw malformed('The first message is not a header, a user name and a nonce.');
    this.#verifier = verifier;
    this.#binding = Buffer.concat([Buffer.from(match[1]), used ?? Buffer.of()]).toString('base64');
    this.#clientFirstBare = match[2];
    this.#nonce = match[3] + randomBytes(18).toString('base64');
    this.challenge = `r=${this.#nonce},s=${verifier.salt.toString('base64')},i=${verifier.iterations}`;
  }

  /** The server's final message, or undefined if the password is wrong. */
  verify(clientFinal: string): string | undefined {
    const match = /^(c=([^,]*),r=([^,]*)(?:,.*)?),p=([A-Za-z\d+/]{43}=)$/s.exec(clientFinal);
    if (!match) throw malformed('The final message is not a binding, a nonce and a proof.');
    const [, withoutProof, binding, nonce, proof] = match;
    if (binding !== this.#binding) throw malformed('The channel binding does not match.');
    if (nonce !== this.#nonce) throw malformed('The nonce does not match.');

    const { storedKey, serverKey } = this.#verifier;
    const transcript = `${this.#clientFirstBare},${this.challenge},${withoutProof}`;
    const signature = hmac(storedKey, transcript);
    const clientKey = Buffer.from(proof, 'base64').map((byte, index) => byte ^ signature[index]);
    if (!timingSafeEqual(sha256(clientKey), storedKey)) return undefined;
    return `v=${hmac(serverKey, transcript).toString('base64')}`;
  }
}
