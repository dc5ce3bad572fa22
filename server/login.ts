/** The proof of who a client is. */
import {
  Frontend,
  loginLimits,
  protocolVersion,
  readSaslInitialResponse,
  type Startup,
} from '../net/postgres/frontend.ts';
import { SqlError } from '../sql/errors.ts';
import { superuser } from '../sql/settings/checks.ts';
import type { Task } from '../txn/task.ts';
import type { Channel } from './channel.ts';
import { ScramExchange, scramMechanism, type Verifier } from './scram.ts';

/** Gives the role that the client has shown itself to be. Without a verifier, it is trusted. */
export function* authenticate(
  channel: Channel,
  startup: Startup,
  verifier: Verifier | undefined,
): Task<string> {
  if (startup.version !== protocolVersion || startup.extensions.length > 0) {
    channel.writer.negotiateProtocolVersion(startup.extensions);
  }
  const user = startup.parameters.get('user');
  if (!user) throw new SqlError('28000', 'no PostgreSQL user name specified in startup packet');
  if (verifier) yield* checkPassword(channel, user, verifier);
  channel.writer.authentication('ok');
  if (user !== superuser) throw new SqlError('28000', `role "${user}" does not exist`);
  return user;
}

/** An unknown role goes through the same steps, so that it looks like a wrong password. */
function* checkPassword(channel: Channel, user: string, verifier: Verifier): Task<void> {
  const { reader, writer } = channel;
  writer.authentication('sasl', `${scramMechanism}\0\0`);
  yield* awaitResponse(channel);
  const { mechanism, response } = readSaslInitialResponse(reader);
  if (mechanism !== scramMechanism) {
    throw new SqlError('08P01', 'client selected an invalid SASL authentication mechanism');
  }
  const exchange = new ScramExchange(verifier, response);
  writer.authentication('saslContinue', exchange.challenge);
  yield* awaitResponse(channel);
  const signature = exchange.verify(reader.text(reader.remaining));
  if (signature === undefined || user !== superuser) {
    throw new SqlError('28P01', `password authentication failed for user "${user}"`);
  }
  writer.authentication('saslFinal', signature);
}

function* awaitResponse(channel: Channel): Task<void> {
  channel.send();
  const type = yield* channel.nextMessage(loginLimits);
  if (type !== Frontend.password) {
    throw new SqlError('08P01', `expected SASL response, got message type ${type}`);
  }
}
