/** Takes a backup from a running server, as one of its clients. */
import { randomBytes } from 'node:crypto';
import { createWriteStream, existsSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import pg from 'pg';
import { to as copyTo } from 'pg-copy-streams';
import { syncDirectory } from '../../engine/file-log-device.ts';
import { BackupDecoder, type Description } from '../../sql/backup/format.ts';
import { StartupError, step } from '../startup-error.ts';
import type { Progress } from './progress.ts';

export interface BackupOptions {
  readonly connection: pg.ClientConfig;
  readonly progress: Progress;
  readonly signal: AbortSignal;
}

const connectionTimeoutMillis = 30_000;

/** The file appears only once it is whole, checked and durable, and only its owner can read it. */
export function backUpToFile(path: string, options: BackupOptions): Promise<Description> {
  const refuseExisting = (): void => {
    if (existsSync(path)) throw new StartupError(`${path} already exists, so choose another name.`);
  };
  refuseExisting();
  const draft = `${path}.${randomBytes(4).toString('hex')}.partial`;
  return step(`write to ${path}`, async () => {
    await writeFile(draft, '', { flag: 'wx', mode: 0o600 });
    try {
      const open = (): Writable => createWriteStream(draft, { flags: 'r+', flush: true });
      const description = await backUp(open, options);
      refuseExisting();
      await rename(draft, path);
      await syncDirectory(dirname(path));
      return description;
    } finally {
      await rm(draft, { force: true });
    }
  });
}

/** `open` is called once the server has let the client in. */
export async function backUp(open: () => Writable, options: BackupOptions): Promise<Description> {
  const { connection, progress, signal } = options;
  const client = new pg.Client({ connectionTimeoutMillis, keepAlive: true, ...connection });
  // A lost connection also fails the query.
  client.on('error', () => {});
  const hangUp = (): void => void client.connection.stream.destroy();
  signal.addEventListener('abort', hangUp);
  const decoder = new BackupDecoder();
  const serverFailed = (error: Error): never => {
    const reason = error.message || (error as NodeJS.ErrnoException).code;
    throw new StartupError(`Cannot back up ${client.host} port ${client.port}: ${reason}.`);
  };

  async function* checkedChunks(): AsyncIterable<Buffer> {
    const source = client.query(copyTo('COPY latchkey.backup TO STDOUT'))[Symbol.asyncIterator]();
    for (let next; !(next = await source.next().catch(serverFailed)).done;) {
      const chunk = next.value as Buffer;
      decoder.push(chunk);
      progress.add(chunk.length);
      yield chunk;
    }
  }

  try {
    await client.connect().catch(serverFailed);
    await client.query('SET statement_timeout = 0').catch(serverFailed);
    await pipeline(checkedChunks(), open());
    const description = decoder.finish();
    await client.end();
    return description;
  } finally {
    signal.removeEventListener('abort', hangUp);
    hangUp();
  }
}
