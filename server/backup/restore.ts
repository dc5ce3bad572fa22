/** Turns a backup into a data directory. */
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, readdir, rename, rm, rmdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { dataFileNames, restoreFolder } from '../../engine/data-files.ts';
import { syncDirectory } from '../../engine/file-log-device.ts';
import { BackupDecoder, type Description } from '../../sql/backup/format.ts';
import { CatalogStore } from '../../sql/catalog/catalog-store.ts';
// The catalog names functions and types, which this registers.
import '../../sql/session/sql-server.ts';
import { DataDirectory } from '../data-directory.ts';
import { openNode, runTask } from '../node.ts';
import { StartupError } from '../startup-error.ts';

export type Chunks = AsyncIterable<Buffer>;

const pendingBytesMax = 8 << 20;

/** These may be in a directory that counts as empty. */
const harmlessNames = new Set(['lock', 'password', 'lost+found']);

export async function verifyBackup(chunks: Chunks): Promise<Description> {
  const decoder = new BackupDecoder();
  for await (const chunk of chunks) decoder.push(chunk);
  return decoder.finish();
}

/**
 * The files are built in a folder of the directory, and moved up when the whole backup has proved
 * sound. While that folder exists no server starts there, and another restore may begin afresh.
 */
export async function restoreBackup(chunks: Chunks, path: string): Promise<Description> {
  const isNew = !existsSync(path);
  if (!isNew) refuseOccupied(path);
  const hadLock = existsSync(join(path, 'lock'));
  const directory = new DataDirectory(path);
  const workshop = join(path, restoreFolder);
  try {
    // A server may have come and gone before the lock was taken.
    refuseOccupied(path);
    try {
      await removeAll(path, [...dataFileNames, restoreFolder]);
      await mkdir(workshop, { mode: 0o700 });
      await syncDirectory(path);
      const description = await load(chunks, workshop);
      for (const name of await readdir(workshop))
        await rename(join(workshop, name), join(path, name));
      await syncDirectory(path);
      await rmdir(workshop);
      await syncDirectory(path);
      if (isNew) await syncDirectory(dirname(resolve(path)));
      return description;
    } catch (error) {
      await removeAll(path, [...dataFileNames, restoreFolder, ...(hadLock ? [] : ['lock'])]);
      if (isNew) await rmdir(path);
      throw error;
    }
  } finally {
    directory.close();
  }
}

function refuseOccupied(path: string): void {
  const names = readdirSync(path).filter((name) => !harmlessNames.has(name));
  const leftovers = names.includes(restoreFolder) ? [restoreFolder, ...dataFileNames] : [];
  const inWorkshop = leftovers.length > 0 ? readdirSync(join(path, restoreFolder)) : [];
  if ([...names, ...inWorkshop].every((name) => leftovers.includes(name))) return;
  throw new StartupError(`The directory ${resolve(path)} is not empty, so restore into another.`);
}

async function removeAll(directory: string, names: readonly string[]): Promise<void> {
  for (const name of names) await rm(join(directory, name), { recursive: true, force: true });
}

async function load(chunks: Chunks, directory: string): Promise<Description> {
  // A failure also rejects whatever waits for the store.
  const node = await openNode({ directory, durable: true, logger: { debug() {} }, onFatal() {} });
  try {
    const { store, coordinator } = node;
    const decoder = new BackupDecoder();
    const bulk = store.startLoad();
    for await (const chunk of chunks) {
      for (const { keys, values } of decoder.push(chunk)) bulk.add(keys, values, false);
      if (bulk.pendingBytes > pendingBytesMax) await promisify(bulk.whenReadable).call(bulk);
    }
    const description = decoder.finish();
    await promisify(store.syncBacking).call(store);
    // Shows that this release can read the catalog.
    (await runTask(CatalogStore.open(coordinator))).close();
    return description;
  } finally {
    await node.close();
  }
}
