import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { destination, pino, type Logger } from 'pino';
import { startServer, type Server, type ServerOptions } from './server.ts';
import { StartupError } from './startup-error.ts';

export interface StartOptions extends ServerOptions {
  readonly logLevel: string;
}

/** Runs a server until a signal stops it. How to connect goes to stdout, and the log to stderr. */
export async function start({ logLevel, ...options }: StartOptions): Promise<void> {
  const logger = pino({ level: logLevel }, destination({ fd: process.stderr.fd, sync: true }));
  const stopping = new AbortController();
  const { signal } = stopping;
  const stopRequested = once(signal, 'abort');
  // The handlers stay, because under `npm start` one Ctrl-C arrives twice.
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => stopping.abort());
  let server: Server;
  try {
    server = await startServer({ ...options, logger, signal, onFatal: () => process.exit(1) });
  } catch (error) {
    if (signal.aborted && error === signal.reason) return;
    if (!(error instanceof StartupError)) throw error;
    console.error(error.message);
    process.exitCode = 1;
    return;
  }
  if (server.reloadCertificate) reloadOnHangUp(server.reloadCertificate, logger);
  const { host, auth, ephemeral = false } = options;
  logger.info({ host, port: server.port, auth, directory: server.directory, ephemeral }, 'ready');
  console.log(greeting(server, ephemeral));
  stopPretenuring();
  await stopRequested;
  logger.info('shutting down');
  await server.close();
  logger.info('stopped');
}

/**
 * Once most objects from one place in the code have survived a collection, V8 makes all later ones
 * in the old generation. All statements share that code, so one that kept its rows would make those
 * after it up to twice as slow. This comes last, since any flag makes Node's own modules slow to load.
 */
function stopPretenuring(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
}

function reloadOnHangUp(reload: () => Promise<void>, logger: Logger): void {
  process.on('SIGHUP', () => {
    reload().then(
      () => logger.info('reloaded the TLS certificate'),
      (error: Error) => logger.error(`kept the old TLS certificate: ${error.message}`),
    );
  });
}

function shellWord(text: string): string {
  return /^[\w@:./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

function greeting(server: Server, ephemeral: boolean): string {
  const url = new URL(server.url);
  const source = server.passwordFile
    ? `$(cat ${shellWord(server.passwordFile)})`
    : '$LATCHKEY_PASSWORD';
  const password = url.password ? `PGPASSWORD="${source}" ` : '';
  url.password = '';
  const data = ephemeral ? 'is deleted when it stops' : `is in ${server.directory}`;
  const page = server.httpUrl
    ? `\nIts status page, for the same login, is at ${server.httpUrl}\n`
    : '';
  return `Latchkey is ready. Its data ${data}. Connect with:\n\n  ${password}psql ${shellWord(url.href)}\n${page}`;
}
