import { lookup } from 'node:dns/promises';
import { BlockList, isIPv6 } from 'node:net';
import { tmpdir } from 'node:os';
import { pino, type Logger } from 'pino';
import { parserReady } from '../sql/parser/parse.ts';
import { SqlServer } from '../sql/session/sql-server.ts';
import { superuser } from '../sql/settings/checks.ts';
import { connectionsMax } from '../sql/settings/definitions.ts';
import { DataDirectory } from './data-directory.ts';
import { defaults } from './defaults.ts';
import { listen } from './listener.ts';
import { openNode, runTask, type NodeOptions } from './node.ts';
import { Outbox } from './outbox.ts';
import { createVerifier } from './scram.ts';
import { explainFailure, StartupError } from './startup-error.ts';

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

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8);
loopback.addAddress('::1', 'ipv6');

/** Resolves once clients can connect. Rejects with a `StartupError` for what a user can mend. */
export async function startServer(options: ServerOptions = {}): Promise<Server> {
  checkOptions(options);
  const { host = defaults.host, port = defaults.port, auth = defaults.auth } = options;
  const logger = options.logger ?? pino({ enabled: false }, { write() {} });
  const path = options.ephemeral ? undefined : (options.dataDirectory ?? defaults.dataDirectory);
  const listening = `listen on ${host} port ${port}`;
  const storing = `write to the data directory ${path ?? `in ${tmpdir()}`}`;

  const address = await step(listening, () => resolveAddress(host, auth));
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
    const sql = await runTask(SqlServer.open(node.coordinator));
    resources.add({ close: () => runTask(sql.close()) });
    const context = {
      sql,
      logger,
      outbox: new Outbox(),
      verifier: password === undefined ? undefined : createVerifier(password),
      loginTimeoutMs: options.loginTimeoutMs ?? defaults.loginTimeoutMs,
      connectionsMax: options.connectionsMax ?? connectionsMax,
      cancelKeys: new Map<number, number>(),
    };
    const listener = resources.add(await step(listening, () => listen(address, port, context)));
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

/** The server listens on the very address that was checked, whatever the name resolves to later. */
async function resolveAddress(host: string, auth: 'scram' | 'trust'): Promise<string> {
  const { address, family } = await lookup(host);
  if (auth === 'scram' || loopback.check(address, family === 6 ? 'ipv6' : 'ipv4')) return address;
  throw new StartupError(
    `Trust authentication lets anyone in, so it is refused on ${host}, which is not a loopback address.`,
  );
}

function connectionUrl(address: string, port: number, password: string | undefined): string {
  const host = { '0.0.0.0': '127.0.0.1', '::': '::1' }[address] ?? address;
  const login = password === undefined ? superuser : `${superuser}:${encodeURIComponent(password)}`;
  return `postgres://${login}@${isIPv6(host) ? `[${host}]` : host}:${port}/postgres`;
}

async function step<T>(what: string, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    throw explainFailure(what, error);
  }
}

interface Resource {
  close(): Promise<void> | void;
}

/** Closes things in the reverse of their order of opening, all of them even if one fails. */
class Resources {
  readonly #open: Resource[] = [];
  #closed: Promise<void> | undefined;

  add<T extends Resource>(resource: T): T {
    this.#open.push(resource);
    return resource;
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#closeRest());
  }

  async #closeRest(): Promise<void> {
    try {
      await this.#open.pop()?.close();
    } finally {
      if (this.#open.length > 0) await this.#closeRest();
    }
  }
}
