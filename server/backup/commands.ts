/** The flags of `backup` and `restore`. What they run is loaded only when they are. */
import type { Command } from 'commander';
import { defaults } from '../defaults.ts';
import { option, wholeNumber } from '../flags.ts';
import type { BackupFlags, RestoreFlags } from './run.ts';

export function addBackupCommands(program: Command): void {
  program
    .command('backup')
    .description('write a consistent copy of a running server or cluster to a new file')
    .argument('<file>', 'the file to make, or - for standard output')
    .addOption(option('--host <host>', "the server's address").default(defaults.host))
    .addOption(
      wholeNumber('--port <number>', "the server's port", 1, 65_535).default(defaults.port),
    )
    .addOption(
      option('--data <dir>', 'its data directory, for the password').default(
        defaults.dataDirectory,
      ),
    )
    .option('--url <url>', 'connect with this postgres:// URL instead, as any superuser')
    .addHelpText(
      'after',
      '\nThe password is LATCHKEY_PASSWORD, PGPASSWORD or the one in the data directory.' +
        '\nWith --url it is in the URL or PGPASSWORD.',
    )
    .action(async (file: string, flags: BackupFlags) => {
      await (await import('./run.ts')).runBackup(file, flags);
    });

  program
    .command('restore')
    .description('verify a backup and make a data directory of it')
    .argument('<file>', 'the backup, or - for standard input')
    .addOption(option('--data <dir>', 'a new or empty directory').default(defaults.dataDirectory))
    .option('--verify-only', 'check the backup and write nothing')
    .action(async (file: string, flags: RestoreFlags) => {
      await (await import('./run.ts')).runRestore(file, flags);
    });
}
