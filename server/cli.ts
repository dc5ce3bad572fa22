#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, InvalidArgumentError, Option } from 'commander';
import { defaults } from './defaults.ts';
import type { StartOptions } from './start-command.ts';

/** An option that `LATCHKEY_` and its own name in capitals can also set. */
function option(flags: string, description: string): Option {
  const created = new Option(flags, description);
  return created.env(`LATCHKEY_${created.name().toUpperCase().replaceAll('-', '_')}`);
}

function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

/** A flag on the command line outranks the variable of the flag that it excludes. */
function wantsEphemeral(command: Command): boolean {
  const dataSource = command.getOptionValueSource('data');
  const byFlag = command.getOptionValueSource('ephemeral') === 'cli';
  if (byFlag !== (dataSource === 'cli')) return byFlag;
  if (byFlag) command.error('error: --data and --ephemeral cannot be used together');
  // Commander takes any value of a switch's variable, even "false", to turn it on.
  const variable = process.env.LATCHKEY_EPHEMERAL ?? '';
  if (/^(|0|false|no|off)$/i.test(variable)) return false;
  if (!/^(1|true|yes|on)$/i.test(variable))
    command.error('error: LATCHKEY_EPHEMERAL must be true or false');
  if (dataSource === 'env')
    command.error('error: LATCHKEY_DATA and LATCHKEY_EPHEMERAL cannot be used together');
  return true;
}

const { version, description } = createRequire(import.meta.url)('#package.json') as {
  version: string;
  description: string;
};

const logLevels = ['debug', 'info', 'warn', 'error', 'silent'];
const program = new Command('latchkeydb').description(description).version(version);

program
  .command('start')
  .description('run the server until it gets SIGINT or SIGTERM')
  .addOption(option('--data <dir>', 'where the data is kept').default(defaults.dataDirectory))
  .addOption(option('--ephemeral', 'keep the data only until the server stops, without fsync'))
  .addOption(option('--host <host>', 'address to listen on').default(defaults.host))
  .addOption(
    option('--port <number>', 'port to listen on; 0 takes a free one')
      .argParser(wholeNumber(0, 65_535))
      .default(defaults.port),
  )
  .addOption(
    option('--auth <method>', 'how clients log in; trust is for loopback only')
      .choices(['scram', 'trust'])
      .default(defaults.auth),
  )
  .addOption(
    option('--log-level <level>', 'the least that is logged').choices(logLevels).default('info'),
  )
  .addOption(
    option('--flush-delay-ms <ms>', 'slow every log flush, to measure a slow disk').argParser(
      wholeNumber(0, 60_000),
    ),
  )
  .addOption(
    option(
      '--write-buffer-bytes <bytes>',
      'what a transaction may write before it spills to disk',
    ).argParser(wholeNumber(1, 2 ** 28)),
  )
  .addHelpText(
    'after',
    '\nThe user is postgres. Its password is LATCHKEY_PASSWORD, or else is generated at' +
      '\nthe first start and kept in the file "password" in the data directory.',
  )
  .action(async (options: StartOptions, command: Command) => {
    const ephemeral = wantsEphemeral(command);
    // Loaded only now, so that help and usage errors do not wait for the whole database.
    const { start } = await import('./start-command.ts');
    await start({ ...options, ephemeral, password: process.env.LATCHKEY_PASSWORD });
  });

await program.parseAsync();
