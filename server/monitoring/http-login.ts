import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import type { SqlServer } from '../../sql/session/sql-server.ts';
import type { ConnectionContext } from '../connection.ts';
import { isSuperuserLogin } from '../login.ts';

const waitingMax = 100;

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
    if (this.#waiting >= waitingMax) return 'busy';
    this.#waiting++;
    const checked = this.#turn.then(() => isSuperuserLogin(sql, verifier, user, password));
    this.#turn = checked.catch(() => {}).then(() => this.#waiting--);
    if (await checked) return 'admitted';
    logger.warn({ client: socket.remoteAddress }, 'HTTP login failed');
    return 'refused';
  }
}

/** Without a password, any web site could read the page by pointing its own name at loopback. */
function namesThisMachine(host = ''): boolean {
  const name = host.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  return name.toLowerCase() === 'localhost' || isIP(name) !== 0;
}
