/** The proof of who a client is. */
import {
  Frontend,
  loginLimits,
  protocolVersion,
  readSaslInitialResponse,
  type Startup,
} from '../net/postgres/frontend.ts';
import { loginVerifier, requireLoginRole } from '../sql/access/admission.ts';
import { matchesPassword, type Verifier } from '../sql/access/passwords.ts';
import { SqlError } from '../sql/errors.ts';
import type { SqlServer } from '../sql/session/sql-server.ts';
import type { Task } from '../txn/task.ts';
import type { Channel } from './sockets/channel.ts';
import { ScramExchange, scramMechanisms } from './scram.ts';

/**
 * Gives the role that the client has shown itself to be. `configured` is the server's own password;
 * without one, clients are trusted.
 */
export function* authenticate(
  channel: Channel,
  startup: Startup,
  configured: Verifier | undefined,
  { catalogs }: SqlServer,
): Task<string> {
  if (startup.version !== protocolVersion || startup.extensions.length > 0) {
    channel.writer.negotiateProtocolVersion(startup.extensions);
  }
  const user = startup.parameters.get('user');
  if (!user) throw new SqlError('28000', 'no PostgreSQL user name specified in startup packet');
  yield* catalogs.refresh();
  if (configured) {
    const verifier = loginVerifier(catalogs, user, configured);
    const signature = yield* exchangeProofs(channel, verifier);
    // The password may have been changed while the client took its time.
    yield* catalogs.refresh();
    if (
      !signature ||
      !loginVerifier(catalogs, user, configured).storedKey.equals(verifier.storedKey)
    ) {
      throw new SqlError('28P01', `password authentication failed for user "${user}"`);
    }
    channel.writer.authentication('saslFinal', signature);
  }
  channel.writer.authentication('ok');
  return requireLoginRole(catalogs, user).name;
}

/** For a login that sends the password itself, as HTTP's does. A refusal takes as long for any name. */
export async function isSuperuserLogin(
  { catalogs }: SqlServer,
  configured: Verifier | undefined,
  name: string,
  password: string,
): Promise<boolean> {
  const role = catalogs.findRole(name);
  const isEligible = role !== undefined && role.login && role.superuser;
  if (!configured) return isEligible;
  // Any other role could give itself a verifier that takes minutes to check, while all logins wait.
  const verifier = isEligible ? loginVerifier(catalogs, name, configured) : configured;
  return (await matchesPassword(verifier, password)) && isEligible;
}

/** Gives the server's final message, or undefined if the password is wrong. */
function* exchangeProofs(channel: Channel, verifier: Verifier): Task<string | undefined> {
  const { reader, writer, binding } = channel;
  const offered = scramMechanisms(binding);
  writer.authentication('sasl', `${offered.join('\0')}\0\0`);
  yield* awaitResponse(channel);
  const { mechanism, response } = readSaslInitialResponse(reader);
  if (!offered.includes(mechanism)) {
    throw new SqlError('08P01', 'client selected an invalid SASL authentication mechanism');
  }
  const exchange = new ScramExchange(verifier, mechanism, response, binding);
  writer.authentication('saslContinue', exchange.challenge);
  yield* awaitResponse(channel);
  return exchange.verify(reader.text(reader.remaining));
}

function* awaitResponse(channel: Channel): Task<void> {
  channel.send();
  const type = yield* channel.nextMessage(loginLimits);
  if (type !== Frontend.password) {
    throw new SqlError('08P01', `expected SASL response, got message type ${type}`);
  }
}
