import { destination, pino } from 'pino';
import { startServer, type Server } from './server.ts';
import { StartupError } from './startup-error.ts';

export interface StartOptions {
  readonly data: string;
  readonly ephemeral: boolean;
  readonly host: string;
  readonly port: number;
  readonly auth: 'scram' | 'trust';
  readonly password?: string;
  readonly logLevel: string;
  readonly flushDelayMs?: number;
  readonly writeBufferBytes?: number;
}

/** Runs a server until a signal stops it. How to connect goes to stdout, and the log to stderr. */
export async function start({
  data,
  logLevel,
  writeBufferBytes,
  ...options
}: StartOptions): Promise<void> {
  const logger = pino({ level: logLevel }, destination({ fd: process.stderr.fd, sync: true }));
  // The handlers stay, because under `npm start` one Ctrl-C arrives twice.
  const stopRequested = new Promise<string>((resolve) => {
    process.on('SIGINT', resolve).on('SIGTERM', resolve);
  });
  let server: Server;
  try {
    server = await startServer({
      ...options,
      dataDirectory: options.ephemeral ? undefined : data,
      budgets: writeBufferBytes ? { bufferBytes: writeBufferBytes } : {},
      logger,
      onFatal: () => process.exit(1),
    });
  } catch (error) {
    if (!(error instanceof StartupError)) throw error;
    console.error(error.message);
    process.exitCode = 1;
    return;
  }
  const { host, auth, ephemeral } = options;
  logger.info({ host, port: server.port, auth, directory: server.directory, ephemeral }, 'ready');
  console.log(greeting(server, ephemeral));
  logger.info({ signal: await stopRequested }, 'shutting down');
  await server.close();
  logger.info('stopped');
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
  return `Latchkey is ready. Its data ${data}. Connect with:\n\n  ${password}psql ${shellWord(url.href)}\n`;
}
