/** The engine's files in a data directory: `format`, `store.mdb` and the segments in `log`. */
import { existsSync, statSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DamageError, isDamage, StorageError } from './errors.ts';
import { FileLogDevice, syncDirectory, type FileLogOptions } from './file-log-device.ts';
import { LmdbBackingStore } from './lmdb-backing-store.ts';

/** A change to how rows are stored also raises the version in `sql/backup/format.ts`. */
const formatVersion = '3';
/** Valid data of the current format as they stand. Version 2 added packs, 3 new names of branches. */
const earlierVersions = ['1', '2'];

export const dataFileNames = ['format', 'format.new', 'log', 'store.mdb', 'store.mdb-lock'];

/** A restore builds the files in this folder of the data directory, and removes it last. */
export const restoreFolder = 'restoring';

export interface DataFiles {
  readonly logDevice: FileLogDevice;
  readonly backingStore: LmdbBackingStore;
  close(): Promise<void>;
}

/** Creates the files if there are none. The caller keeps other processes out of the directory. */
export async function openDataFiles(options: FileLogOptions): Promise<DataFiles> {
  const { directory, durable } = options;
  const storePath = join(directory, 'store.mdb');
  const logDirectory = join(directory, 'log');
  await mkdir(directory, { recursive: true, mode: 0o700 });
  if (existsSync(join(directory, restoreFolder))) {
    throw new StorageError(`A restore into ${directory} was cut short, so run it again.`);
  }
  await checkFormat(directory, existsSync(storePath) || existsSync(logDirectory), durable);
  // They are created in this order: the log's folder, the store, the first segment.
  if (existsSync(storePath) && !existsSync(logDirectory)) {
    throw new StorageError(`The data directory ${directory} has lost its commit log.`);
  }
  await mkdir(logDirectory, { recursive: true, mode: 0o700 });
  if (durable) await syncDirectory(directory);
  const logDevice = new FileLogDevice({ ...options, directory: logDirectory });
  const storeBytes = statSync(storePath, { throwIfNoEntry: false })?.size ?? 0;
  if (storeBytes === 0 && logDevice.segments().length > 0) {
    throw new StorageError(`The data directory ${directory} has lost its file store.mdb.`);
  }
  const backingStore = openStore(storePath, durable);
  if (durable) await syncDirectory(directory);
  return {
    logDevice,
    backingStore,
    async close(): Promise<void> {
      await logDevice.close();
      await backingStore.close();
    },
  };
}

function openStore(path: string, durable: boolean): LmdbBackingStore {
  try {
    return new LmdbBackingStore(path, durable);
  } catch (error) {
    const { message } = error as Error;
    if (isDamage(error)) throw new DamageError(`${path}: ${message}`);
    throw new StorageError(`Cannot open ${path}: ${message}.`, { cause: error });
  }
}

async function checkFormat(directory: string, hasData: boolean, durable: boolean): Promise<void> {
  const path = join(directory, 'format');
  const isNew = !existsSync(path);
  if (isNew && hasData) {
    throw new StorageError(`The data directory ${directory} holds data but no format version.`);
  }
  const found = isNew ? undefined : (await readFile(path, 'utf8')).trim();
  if (found === formatVersion) return;
  if (found !== undefined && !earlierVersions.includes(found)) {
    throw new StorageError(
      `The data directory ${directory} has format version ${JSON.stringify(found.slice(0, 20))}, ` +
        `and this release reads only those up to ${formatVersion}.`,
    );
  }
  await writeFile(`${path}.new`, `${formatVersion}\n`, { flush: durable });
  await rename(`${path}.new`, path);
  if (durable) await syncDirectory(directory);
}
