/** What `latchkeydb backup` and `latchkeydb restore` do with their flags, and what they print. */
import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { addAbortSignal } from 'node:stream';
import type pg from 'pg';
import { BackupFormatError, type Description } from '../../sql/backup/format.ts';
import { firstRoleName } from '../../sql/access/builtin-roles.ts';
import { localAddress } from '../addresses.ts';
import { readPasswordFile } from '../data-directory.ts';
import { StartupError, step } from '../startup-error.ts';
import { backUp, backUpToFile } from './backup.ts';
import { megabytes, Progress } from './progress.ts';
import { restoreBackup, verifyBackup, type Chunks } from './restore.ts';

export interface BackupFlags {
  readonly url?: string;
  readonly host: string;
  readonly port: number;
  readonly data: string;
}

export interface RestoreFlags {
  readonly data: string;
  readonly verifyOnly?: true;
}

/** Stands for standard input or output. */
const standardStream = '-';

export function runBackup(file: string, flags: BackupFlags): Promise<void> {
  return report(async (signal) => {
    const toStdout = file === standardStream;
    if (toStdout && process.stdout.isTTY) {
      throw new StartupError('A backup is binary, so send it to a file or a pipe.');
    }
    const progress = new Progress('Backing up');
    const options = { connection: connectionOf(flags), progress, signal };
    const backup = toStdout
      ? step('write to standard output', () => backUp(() => process.stdout, options))
      : backUpToFile(file, options);
    const description = await backup.finally(() => progress.clear());
    return `Backed up ${summary(description, progress)}${toStdout ? '' : ` to ${file}`}.`;
  });
}

export function runRestore(file: string, { data, verifyOnly }: RestoreFlags): Promise<void> {
  return report(async (signal) => {
    const reading = `read ${file === standardStream ? 'standard input' : file}`;
    const handle = file === standardStream ? undefined : await step(reading, () => open(file));
    const totalBytes = (await handle?.stat())?.size;
    const progress = new Progress(verifyOnly ? 'Verifying' : 'Restoring', totalBytes);

    async function* chunks(): Chunks {
      const stream = handle?.createReadStream({ highWaterMark: 1 << 20 }) ?? process.stdin;
      const source = addAbortSignal(signal, stream)[Symbol.asyncIterator]();
      try {
        for (let next; !(next = await step(reading, () => source.next())).done;) {
          yield next.value as Buffer;
          progress.add((next.value as Buffer).length);
        }
      } finally {
        stream.destroy();
      }
    }

    try {
      if (verifyOnly)
        return `The backup is sound: ${summary(await verifyBackup(chunks()), progress)}.`;
      const description = await step(`restore into ${data}`, () => restoreBackup(chunks(), data));
      return `Restored ${summary(description, progress)} into ${resolve(data)}.`;
    } finally {
      progress.clear();
      await handle?.close();
    }
  });
}

function connectionOf({ url, host, port, data }: BackupFlags): pg.ClientConfig {
  if (url !== undefined) {
    if (/^postgres(ql)?:\/\//.test(url) && URL.canParse(url)) return { connectionString: url };
    throw new StartupError('The URL must look like postgres://user@host:port/database.');
  }
  const { LATCHKEY_PASSWORD, PGPASSWORD } = process.env;
  // Called only if the server asks.
  const password = (): string => {
    const given = LATCHKEY_PASSWORD || PGPASSWORD;
    if (given) return given;
    const file = join(data, 'password');
    if (existsSync(file)) return readPasswordFile(file);
    throw new Error(
      'it needs a password, so set LATCHKEY_PASSWORD or name its directory with --data',
    );
  };
  return { host: localAddress(host), port, user: firstRoleName, database: 'postgres', password };
}

function summary({ databases, takenAt }: Description, { bytes }: Progress): string {
  const count = databases.length === 1 ? '1 database' : `${databases.length} databases`;
  return `${count} as of ${takenAt} (${megabytes(bytes)})`;
}

/** Prints the outcome on standard error. A signal stops the work, which then clears up. */
async function report(work: (signal: AbortSignal) => Promise<string>): Promise<void> {
  const stopping = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort());
  try {
    console.error(await work(stopping.signal));
  } catch (error) {
    process.exitCode = 1;
    if (stopping.signal.aborted) console.error('Interrupted before it was complete.');
    else if (error instanceof BackupFormatError) console.error(`The backup ${error.message}.`);
    else if (error instanceof StartupError) console.error(error.message);
    else throw error;
  }
}
