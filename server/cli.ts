#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addBackupCommands } from './backup/commands.ts';
import { clusterFlags, readClusterFlags } from './cluster-flags.ts';
import { defaults } from './defaults.ts';
import { isSwitchedOn, option, wholeNumber } from './flags.ts';

interface StartFlags {
  readonly data: string;
  readonly host: string;
  readonly port: number;
  readonly httpPort?: number;
  readonly auth: 'scram' | 'trust';
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly maxConnections?: number;
  readonly logLevel: string;
  readonly flushDelayMs?: number;
  readonly writeBufferBytes?: number;
}

const logLevels = ['debug', 'info', 'warn', 'error', 'silent'];
const ephemeralFlag = option(
  '--ephemeral',
  'keep the data only until the server stops, without fsync',
);
const plaintextFlag = option('--allow-plaintext', 'let clients on other machines do without TLS');

const startFlags = [
  option('--data <dir>', 'where the data is kept').default(defaults.dataDirectory),
  ephemeralFlag,
  option('--host <host>', 'address to listen on').default(defaults.host),
  wholeNumber('--port <number>', 'port to listen on; 0 takes a free one', 0, 65_535).default(
    defaults.port,
  ),
  wholeNumber(
    '--http-port <number>',
    'port for the health check, metrics and status page',
    0,
    65_535,
  ),
  option('--auth <method>', 'how clients log in; trust is for loopback only')
    .choices(['scram', 'trust'])
    .default(defaults.auth),
  option('--tls-cert <file>', 'certificate and chain, in PEM format; turns on TLS for clients'),
  option('--tls-key <file>', 'key of that certificate'),
  plaintextFlag,
  wholeNumber('--max-connections <number>', 'most sessions at once, if not 10,000', 1, 100_000),
  option('--log-level <level>', 'the least that is logged').choices(logLevels).default('info'),
  wholeNumber('--flush-delay-ms <ms>', 'slow every log flush, to measure a slow disk', 0, 60_000),
  wholeNumber(
    '--write-buffer-bytes <bytes>',
    'what a transaction may write before it spills to disk',
    1,
    2 ** 28,
  ),
];

/** A flag on the command line outranks the variable of the flag that it excludes. */
function wantsEphemeral(command: Command): boolean {
  const dataSource = command.getOptionValueSource('data');
  const byFlag = command.getOptionValueSource('ephemeral') === 'cli';
  if (byFlag !== (dataSource === 'cli')) return byFlag;
  if (!isSwitchedOn(command, ephemeralFlag)) return false;
  if (dataSource === 'default') return true;
  const names = byFlag ? '--data and --ephemeral' : 'LATCHKEY_DATA and LATCHKEY_EPHEMERAL';
  return command.error(`error: ${names} cannot be used together`);
}

async function runStart(flags: StartFlags, command: Command): Promise<void> {
  const { data, host, port, auth, logLevel, flushDelayMs, writeBufferBytes } = flags;
  const options = {
    ...(wantsEphemeral(command) ? { ephemeral: true } : { dataDirectory: data }),
    password: process.env.LATCHKEY_PASSWORD,
    httpPort: flags.httpPort,
    tlsCert: flags.tlsCert,
    tlsKey: flags.tlsKey,
    allowPlaintext: isSwitchedOn(command, plaintextFlag),
    connectionsMax: flags.maxConnections,
    budgets: writeBufferBytes === undefined ? {} : { bufferBytes: writeBufferBytes },
    cluster: readClusterFlags(command),
  };
  // Loaded only now, so that help and usage errors do not wait for the whole database.
  const { start } = await import('./start-command.ts');
  await start({ ...options, host, port, auth, logLevel, flushDelayMs });
}

const { version, description } = createRequire(import.meta.url)('#package.json') as {
  version: string;
  description: string;
};

const program = new Command('latchkeydb').description(description).version(version);
const startCommand = program
  .command('start')
  .description('run the server until it gets SIGINT or SIGTERM')
  .addHelpText(
    'after',
    '\nThe user is postgres. Its password is LATCHKEY_PASSWORD, or else is generated at' +
      '\nthe first start and kept in the file "password" in the data directory.' +
      '\nThe nodes of a cluster all need the same LATCHKEY_CLUSTER_SECRET.',
  )
  .action(runStart);
for (const flag of [...startFlags, ...clusterFlags]) startCommand.addOption(flag);

addBackupCommands(program);

void program.parseAsync();
