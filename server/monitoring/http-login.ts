import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { isUnreachable } from '../../sql/session/client-error.ts';
import type { SqlServer } from '../../sql/session/sql-server.ts';
import type { ConnectionContext } from '../connection.ts';
import { isSuperuserLogin } from '../login.ts';
import { runTask } from '../node.ts';

const waitingMax = 100;
const refreshTimeoutMs = 1000;

export type Verdict = 'admitted' | 'refused' | 'busy' | 'foreign';

/** HTTP Basic authentication of superusers. */
export class HttpLogin {
  readonly #context: ConnectionContext;
  /** Passwords are hashed one at a time, on threads that the commit log needs too. */
  #turn: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(context: ConnectionContext) {
    this.#context = context;
  }

  async check({ headers, socket }: IncomingMessage, sql: SqlServer): Promise<Verdict> {
    const { verifier, logger } = this.#context;
    if (!verifier && !namesThisMachine(headers.host)) return 'foreign';
    const encoded = /^Basic +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
    const [, user, password] =
      /^([^:]+):(.*)$/s.exec(Buffer.from(encoded, 'base64').toString()) ?? [];
    if (user === undefined) return 'refused';
    await refreshRoles(sql);
    if (this.#waiting >= waitingMax) return 'busy';
    this.#waiting++;
    const checked = this.#turn.then(() => isSuperuserLogin(sql, verifier, user, password));
    this.#turn = checked.catch(() => {}).then(() => this.#waiting--);
    if (await checked) return 'admitted';
    logger.warn({ client: socket.remoteAddress }, 'HTTP login failed');
    return 'refused';
  }
}

/** An outage is when the page is wanted most, so then the roles as last known will do. */
async function refreshRoles(sql: SqlServer): Promise<void> {
  const signal = AbortSignal.timeout(refreshTimeoutMs);
  try {
    await Promise.race([runTask(sql.catalogs.refresh(), signal), once(signal, 'abort')]);
  } catch (error) {
    if (!signal.aborted && !isUnreachable(error)) throw error;
  }
}

/** Without a password, any web site could read the page by pointing its own name at loopback. */
function namesThisMachine(host = ''): boolean {
  const name = host.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  return name.toLowerCase() === 'localhost' || isIP(name) !== 0;
}
