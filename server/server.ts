import { tmpdir } from 'node:os';
import { pino, type Logger } from 'pino';
import { parserReady } from '../sql/parser/parse.ts';
import { SqlServer } from '../sql/session/sql-server.ts';
import { superuser } from '../sql/settings/checks.ts';
import { connectionsMax } from '../sql/settings/definitions.ts';
import { hostAndPort, isLoopback, localAddress, resolveHost } from './addresses.ts';
import { DataDirectory } from './data-directory.ts';
import { defaults } from './defaults.ts';
import { listen } from './listener.ts';
import { openNode, runTask, type NodeOptions } from './node.ts';
import { Resources } from './resources.ts';
import { createVerifier } from './scram.ts';
import { StartupError, step } from './startup-error.ts';

export interface ServerOptions extends Pick<NodeOptions, 'budgets' | 'flushDelayMs'> {
  readonly dataDirectory?: string;
  /** Keeps the data in a temporary directory, without fsync, until `close`. */
  readonly ephemeral?: boolean;
  readonly host?: string;
  /** 0 takes a free port. */
  readonly port?: number;
  readonly auth?: 'scram' | 'trust';
  /** Without it, SCRAM uses the data directory's password file. */
  readonly password?: string;
  /** Nothing is logged without it. */
  readonly logger?: Logger;
  /** Called when storage has failed and nothing more can be committed. By default, closes. */
  readonly onFatal?: (error: Error) => void;
  readonly loginTimeoutMs?: number;
  readonly connectionsMax?: number;
}

export interface Server {
  readonly port: number;
  /** Includes the password, if one is needed. */
  readonly url: string;
  readonly directory: string;
  /** Where the password is kept, unless it was given or none is needed. */
  readonly passwordFile: string | undefined;
  /** Ends every session and releases all that the server holds. May be called again. */
  close(): Promise<void>;
}

/** Resolves once clients can connect. Rejects with a `StartupError` for what a user can mend. */
export async function startServer(options: ServerOptions = {}): Promise<Server> {
  checkOptions(options);
  const { host = defaults.host, port = defaults.port, auth = defaults.auth } = options;
  const logger = options.logger ?? pino({ enabled: false }, { write() {} });
  const path = options.ephemeral ? undefined : (options.dataDirectory ?? defaults.dataDirectory);
  const listening = `listen on ${host} port ${port}`;
  const storing = `write to the data directory ${path ?? `in ${tmpdir()}`}`;

  const address = await step(listening, () => resolveHost(host));
  if (auth === 'trust' && !isLoopback(address)) {
    throw new StartupError(
      `Trust authentication lets anyone in, so it is refused on ${host}, which is not a loopback address.`,
    );
  }
  const resources = new Resources();
  const close = (): Promise<void> => resources.close();
  const onFatal = (err: Error): void => {
    logger.fatal({ err }, 'storage failed');
    if (options.onFatal) options.onFatal(err);
    else close().catch((error: unknown) => logger.error({ err: error }, 'could not close'));
  };
  try {
    const directory = resources.add(await step(storing, () => new DataDirectory(path)));
    const { budgets, flushDelayMs } = options;
    const durable = !options.ephemeral;
    const nodeOptions = {
      directory: directory.path,
      durable,
      logger,
      onFatal,
      budgets,
      flushDelayMs,
    };
    const node = resources.add(await step(storing, () => openNode(nodeOptions)));
    const usesFile = auth === 'scram' && options.password === undefined;
    const given = usesFile ? await step(storing, () => directory.password()) : options.password;
    const password = auth === 'scram' ? given : undefined;
    await parserReady();
    const sql = await runTask(SqlServer.open(node.coordinator, directory.path));
    resources.add({ close: () => runTask(sql.close()) });
    const context = {
      logger,
      verifier: password === undefined ? undefined : createVerifier(password),
      loginTimeoutMs: options.loginTimeoutMs ?? defaults.loginTimeoutMs,
      connectionsMax: options.connectionsMax ?? connectionsMax,
    };
    const listener = resources.add(await step(listening, () => listen(address, port, context)));
    listener.serve(sql);
    return {
      port: listener.port,
      url: connectionUrl(address, listener.port, password),
      directory: directory.path,
      passwordFile: usesFile ? directory.passwordFile : undefined,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function checkOptions({ ephemeral, dataDirectory, host, auth, password }: ServerOptions): void {
  if (ephemeral && dataDirectory !== undefined) {
    throw new StartupError('An ephemeral server cannot also have a data directory.');
  }
  // Callers without a type checker must not get trust for a misspelling.
  if (auth !== undefined && auth !== 'scram' && auth !== 'trust') {
    throw new StartupError('The authentication method must be scram or trust.');
  }
  for (const [name, value] of Object.entries({ 'data directory': dataDirectory, host, password })) {
    if (value === '') throw new StartupError(`The ${name} cannot be empty.`);
  }
}

function connectionUrl(address: string, port: number, password: string | undefined): string {
  const login = password === undefined ? superuser : `${superuser}:${encodeURIComponent(password)}`;
  return `postgres://${login}@${hostAndPort(localAddress(address), port)}/postgres`;
}
