import { tmpdir } from 'node:os';
import { pino, type Logger } from 'pino';
import { firstRoleName } from '../sql/access/builtin-roles.ts';
import { createVerifier } from '../sql/access/passwords.ts';
import { parserReady } from '../sql/parser/parse.ts';
import { SqlServer } from '../sql/session/sql-server.ts';
import { connectionsMax } from '../sql/settings/definitions.ts';
import { hostAndPort, isLoopback, isWildcard, localAddress, resolveHost } from './addresses.ts';
import type { Certificate } from './certificate.ts';
import { configureCluster, sharedPassword, type ClusterOptions } from './cluster-options.ts';
import { DataDirectory } from './data-directory.ts';
import { defaults } from './defaults.ts';
import { listen } from './listener.ts';
import { openNode, runTask, type NodeOptions } from './node.ts';
import { Resources } from './resources.ts';
import { Dispatcher } from './sockets/dispatcher.ts';
import { StartupError, step } from './startup-error.ts';

export interface ServerOptions extends Pick<NodeOptions, 'budgets' | 'flushDelayMs'> {
  readonly dataDirectory?: string;
  /** Keeps the data in a temporary directory, without fsync, until `close`. */
  readonly ephemeral?: boolean;
  readonly host?: string;
  /** 0 takes a free port. */
  readonly port?: number;
  /** Serves the health check, the metrics and the status page, on `host`. 0 takes a free port. */
  readonly httpPort?: number;
  readonly auth?: 'scram' | 'trust';
  /** Without it, SCRAM uses the data directory's password file. */
  readonly password?: string;
  /** PEM files that turn on TLS for clients. The first may go on with the certificate's chain. */
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  /** Lets clients on other machines connect without TLS. */
  readonly allowPlaintext?: boolean;
  /** Makes the server a node of a cluster. */
  readonly cluster?: ClusterOptions;
  /** Gives up waiting to join the cluster, and rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /** Nothing is logged without it. */
  readonly logger?: Logger;
  /** Called when storage has failed or the node was removed from its cluster. By default, closes. */
  readonly onFatal?: (error: Error) => void;
  readonly loginTimeoutMs?: number;
  readonly connectionsMax?: number;
}

export interface Server {
  readonly port: number;
  /** Includes the password, if one is needed. */
  readonly url: string;
  /** Of the status page, if there is an HTTP port. */
  readonly httpUrl: string | undefined;
  readonly directory: string;
  /** Where the password is kept, unless it was given or none is needed. */
  readonly passwordFile: string | undefined;
  /** Reads the TLS files again. Rejects with a `StartupError`, and keeps the old, if they are bad. */
  readonly reloadCertificate: (() => Promise<void>) | undefined;
  /** Ends every session and releases all that the server holds. May be called again. */
  close(): Promise<void>;
}

/** Resolves once clients can connect. Rejects with a `StartupError` for what a user can mend. */
export async function startServer(options: ServerOptions = {}): Promise<Server> {
  checkOptions(options);
  const resources = new Resources();
  const close = (): Promise<void> => resources.close();
  const logger = options.logger ?? pino({ enabled: false }, { write() {} });
  const onFatal = (err: Error): void => {
    logger.fatal({ err }, 'this node cannot go on');
    if (options.onFatal) options.onFatal(err);
    else close().catch((error: unknown) => logger.error({ err: error }, 'could not close'));
  };
  try {
    return { ...(await open({ ...options, logger, onFatal }, resources)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function open(
  options: ServerOptions & Required<Pick<ServerOptions, 'logger' | 'onFatal'>>,
  resources: Resources,
): Promise<Omit<Server, 'close'>> {
  const { host = defaults.host, port = defaults.port, auth = defaults.auth } = options;
  const { logger, onFatal, budgets, flushDelayMs, ephemeral, httpPort } = options;
  const path = ephemeral ? undefined : (options.dataDirectory ?? defaults.dataDirectory);
  const listening = `listen on ${host} port ${port}`;
  const storing = `write to the data directory ${path ?? `in ${tmpdir()}`}`;

  const address = await step(listening, () => resolveHost(host));
  if (auth === 'trust' && !isLoopback(address)) {
    throw new StartupError(
      `Trust authentication lets anyone in, so it is refused on ${host}, which is not a loopback address.`,
    );
  }
  const certificate = await loadCertificate(options);
  const allowPlaintext = options.allowPlaintext === true;
  if (!certificate && !allowPlaintext && !isLoopback(address)) {
    throw new StartupError(
      `Passwords and data on ${host} would leave loopback unencrypted, so give --tls-cert and --tls-key, or else --allow-plaintext.`,
    );
  }
  const cluster = options.cluster && (await configureCluster(options.cluster, host));
  const directory = resources.add(await step(storing, () => new DataDirectory(path)));
  const usesFile = auth === 'scram' && options.password === undefined;
  const stored = (): string => directory.password(cluster && sharedPassword(cluster));
  const password =
    auth === 'scram' ? (options.password ?? (await step(storing, stored))) : undefined;
  const monitoring = httpPort !== undefined && (await import('./monitoring/http-server.ts'));

  const dispatcher = resources.add(new Dispatcher(logger));
  const storage = {
    directory: directory.path,
    durable: !ephemeral,
    logger,
    onFatal,
    budgets,
    flushDelayMs,
    helper: () => dispatcher.thread,
  };
  // A lone node's port opens only once it can serve. A cluster must be told the port first.
  const sql = cluster ? undefined : await step(storing, () => openAlone(storage, resources));
  const admission = {
    logger,
    dispatcher,
    verifier: password === undefined ? undefined : createVerifier(password),
    certificate,
    allowPlaintext,
    loginTimeoutMs: options.loginTimeoutMs ?? defaults.loginTimeoutMs,
    connectionsMax: options.connectionsMax ?? connectionsMax,
  };
  const listener = resources.add(await step(listening, () => listen(address, port, admission)));
  let httpUrl: string | undefined;
  if (monitoring && httpPort !== undefined) {
    const http = resources.add(
      await step(`listen for HTTP on ${host} port ${httpPort}`, () =>
        monitoring.listenForHttp(address, httpPort, listener.context),
      ),
    );
    httpUrl = `${certificate ? 'https' : 'http'}://${hostAndPort(localAddress(address), http.port)}/`;
  }
  if (sql) listener.serve(sql);
  if (cluster) {
    // Loaded only now, so that a lone node does not wait for etcd's client.
    const { ClusterMember } = await import('./cluster-member.ts');
    await parserReady();
    const sqlAddress = hostAndPort(isWildcard(address) ? cluster.advertise : host, listener.port);
    const member = resources.add(new ClusterMember({ ...storage, cluster, sqlAddress }, listener));
    await step(storing, () => member.join(options.signal));
  }
  return {
    port: listener.port,
    url: connectionUrl(address, listener.port, password),
    httpUrl,
    directory: directory.path,
    passwordFile: usesFile ? directory.passwordFile : undefined,
    reloadCertificate: certificate && (() => certificate.reload()),
  };
}

async function loadCertificate({
  tlsCert,
  tlsKey,
}: ServerOptions): Promise<Certificate | undefined> {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (!tlsCert || !tlsKey) throw new StartupError('TLS needs both --tls-cert and --tls-key.');
  // The text is not repeated, because it may be a key.
  if ([tlsCert, tlsKey].some((path) => typeof path !== 'string' || path.includes('-----BEGIN'))) {
    throw new StartupError('The TLS certificate and key must be given as paths of files.');
  }
  return (await import('./certificate.ts')).Certificate.load(tlsCert, tlsKey);
}

async function openAlone(options: NodeOptions, resources: Resources): Promise<SqlServer> {
  const { coordinator } = resources.add(await openNode(options));
  // Other threads have been compiling it while the store opened.
  await parserReady();
  const sql = await runTask(SqlServer.open(coordinator, options.directory));
  resources.add({ close: () => runTask(sql.close()) });
  return sql;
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
  const login =
    password === undefined ? firstRoleName : `${firstRoleName}:${encodeURIComponent(password)}`;
  return `postgres://${login}@${hostAndPort(localAddress(address), port)}/postgres`;
}
