import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, statfsSync, unlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { Bytes } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { megabytes } from '../memory.ts';

export interface Extent {
  readonly offset: number;
  readonly length: number;
}

/** Left free for the log and the store, since the node stops if they cannot be written. */
const reservedBytes = 256 * 2 ** 20;
const checkIntervalBytes = 16 * 2 ** 20;

/**
 * Holds what one statement spills. It has no name once it is open, so not even a crash leaves it
 * behind. It is never flushed: its calls return from the page cache.
 */
export class ScratchFile {
  readonly #descriptor: number;
  readonly #directory: string;
  readonly #kilobytesMax: number;
  #size = 0;
  #checkedSize = 0;

  /** A negative `kilobytesMax` is no limit. */
  constructor(directory: string, kilobytesMax: number) {
    this.#directory = directory;
    this.#kilobytesMax = kilobytesMax;
    const path = join(directory, `scratch-${randomUUID()}`);
    this.#descriptor = reported(() => openSync(path, 'wx+', 0o600));
    unlinkSync(path);
  }

  append(bytes: Bytes): Extent {
    this.#requireRoom(bytes.length);
    const extent = { offset: this.#size, length: bytes.length };
    for (let done = 0; done < bytes.length;) {
      const [rest, at] = [bytes.slice(done), extent.offset + done];
      done += reported(() => writeSync(this.#descriptor, rest, at, 'latin1'));
    }
    this.#size += bytes.length;
    return extent;
  }

  read({ offset, length }: Extent): Bytes {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.toString('latin1', 0, readSync(this.#descriptor, buffer, 0, length, offset));
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #requireRoom(bytes: number): void {
    const size = this.#size + bytes;
    const limit = this.#kilobytesMax;
    if (limit >= 0 && size > limit * 1024) {
      throw new SqlError('53400', `temporary file size exceeds temp_file_limit (${limit}kB)`);
    }
    if (size < this.#checkedSize + checkIntervalBytes) return;
    this.#checkedSize = size;
    const { bavail, bsize } = reported(() => statfsSync(this.#directory));
    if (bavail * bsize >= reservedBytes + bytes) return;
    throw new SqlError('53100', 'could not write to a temporary file: the disk is nearly full', {
      detail: `The last ${megabytes(reservedBytes)} are kept for commits.`,
    });
  }
}

function reported<T>(access: () => T): T {
  try {
    return access();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new SqlError(
      code === 'ENOSPC' ? '53100' : '58030',
      `could not write to a temporary file: ${code}`,
    );
  }
}
