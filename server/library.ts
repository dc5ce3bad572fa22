/** What `import ... from 'latchkeydb'` gives: a server inside the caller's own process. */
import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { startServer, type ServerOptions } from './server.ts';

export { StartupError } from './startup-error.ts';

/** As for `latchkeydb start`, except that the port is a free one unless it is given. */
export type StartOptions = Pick<
  ServerOptions,
  | 'ephemeral'
  | 'dataDirectory'
  | 'host'
  | 'port'
  | 'httpPort'
  | 'auth'
  | 'password'
  | 'logger'
  | 'tlsCert'
  | 'tlsKey'
  | 'allowPlaintext'
  | 'connectionsMax'
>;

export interface Database {
  /** A connection string for any PostgreSQL client, with the password if one is needed. */
  readonly url: string;
  /** Copies what is committed in this database into a new one on the same server. */
  fork(): Promise<Database>;
  /** Drops a fork. For what `start` gave, stops the server and so ends its forks too. */
  close(): Promise<void>;
}

export interface RunningDatabase extends Database {
  /** Of the status page, if `httpPort` was given. */
  readonly httpUrl: string | undefined;
}

/** Resolves once clients can connect. Rejects with a `StartupError` for what a user can mend. */
export async function start(options: StartOptions = {}): Promise<RunningDatabase> {
  const server = await startServer({ ...options, port: options.port ?? 0 });
  let running = true;

  async function administer(statement: string): Promise<void> {
    const { default: pg } = await import('pg');
    // Any address but loopback wants TLS. The peer is this very process, so it needs no checking.
    const ssl = options.tlsCert !== undefined && { rejectUnauthorized: false };
    const client = new pg.Client({ connectionString: server.url, ssl });
    await client.connect();
    await client.query(statement).finally(() => client.end());
  }

  function database(url: URL, close: () => Promise<void>): Database {
    async function fork(): Promise<Database> {
      const name = `fork_${randomUUID().replaceAll('-', '')}`;
      await administer(`CREATE DATABASE ${name} TEMPLATE ${url.pathname.slice(1)}`);
      return database(new URL(`/${name}`, url), async () => {
        if (running) await administer(`DROP DATABASE IF EXISTS ${name} WITH (FORCE)`);
      });
    }
    return { url: url.href, fork, close };
  }

  const first = database(new URL(server.url), async () => {
    running = false;
    // A pool's `end` resolves before its goodbyes are read, and it would report a FATAL as an error.
    // Two turns span one whole poll of the sockets.
    await setImmediate();
    await setImmediate();
    await server.close();
  });
  return { ...first, httpUrl: server.httpUrl };
}
