import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { Bytes } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';

export interface Extent {
  readonly offset: number;
  readonly length: number;
}

/**
 * Holds what one statement spills. It has no name once it is open, so not even a crash leaves it
 * behind. It is never flushed: its calls return from the page cache.
 */
export class ScratchFile {
  readonly #descriptor: number;
  #size = 0;

  constructor(directory: string) {
    const path = join(directory, `scratch-${randomUUID()}`);
    this.#descriptor = reported(() => openSync(path, 'wx+', 0o600));
    unlinkSync(path);
  }

  append(bytes: Bytes): Extent {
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
