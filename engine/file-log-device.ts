import fs from 'node:fs';
import { open, rm, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import type { Done } from './commit-log.ts';
import type { Environment } from './environment.ts';
import type { LogDevice } from './log-device.ts';

export interface FileLogOptions {
  readonly environment: Environment;
  readonly directory: string;
  /** Without it nothing is synced or preallocated. */
  readonly durable: boolean;
  readonly segmentBytes: number;
  /** Added to each flush, to measure how a slower disk would do. */
  readonly flushDelayMs: number;
  /** Gives one while the event loop has better things to do than wait for a fast disk. */
  readonly helper?: () => WriteHelper | undefined;
}

/** A thread that is much cheaper to reach than the pool, but must not be kept for long. */
export interface WriteHelper {
  /** Makes one system call, unless it returns false. `done` is called in a later turn. */
  tryWrite(descriptor: number, offset: number, data: Buffer, done: WriteDone): boolean;
}

export type WriteDone = (error: Error | undefined, written: number, tookMs: number) => void;

/** Elsewhere `O_DSYNC` leaves the data in the drive's cache. */
const writesAreSynced = process.platform === 'linux';

/**
 * The trip to the thread pool and back costs more than a fast disk's flush. So after a streak of
 * fast ones small flushes run on the helper or the event loop, and leave at the first slow one.
 */
const inline = { flushMsMax: 0.4, bytesMax: 1 << 16, streak: 8 };

const zeros = Buffer.alloc(1 << 20);

/** One file to a segment, filled with zeros ahead of time so that a flush changes no metadata. */
export class FileLogDevice implements LogDevice {
  readonly #options: FileLogOptions;
  #current: { segment: number; file: FileHandle } | undefined;
  #next: Promise<FileHandle> | undefined;
  #removals: Promise<void> = Promise.resolve();
  #removalFailure: Error | undefined;
  #fastFlushes = 0;

  constructor(options: FileLogOptions) {
    this.#options = options;
  }

  segments(): number[] {
    const names = fs.readdirSync(this.#options.directory).filter((name) => /^\d+\.log$/.test(name));
    return names.map((name) => parseInt(name, 10)).toSorted((a, b) => a - b);
  }

  read(segment: number): Buffer {
    return fs.readFileSync(this.#path(segment));
  }

  write(segment: number, offset: number, data: Buffer, done: Done): void {
    const { environment, durable, flushDelayMs } = this.#options;
    if (this.#removalFailure) return done(this.#removalFailure);
    if (this.#current?.segment !== segment) {
      this.#advanceTo(segment).then(() => this.write(segment, offset, data, done), done);
      return;
    }
    const { fd } = this.#current.file;
    const startedMs = environment.monotonicMs();
    const finish = (error?: Error, tookMs = environment.monotonicMs() - startedMs): void => {
      this.#fastFlushes = tookMs <= inline.flushMsMax ? this.#fastFlushes + 1 : 0;
      if (flushDelayMs > 0) environment.setTimer(flushDelayMs, () => done(error));
      else done(error);
    };
    if (this.#fastFlushes < inline.streak || data.length > inline.bytesMax) {
      return this.#writeOffThread(fd, offset, data, finish);
    }
    const helper = durable && writesAreSynced ? this.#options.helper?.() : undefined;
    const isTaken = helper?.tryWrite(fd, offset, data, (error, written, tookMs) => {
      if (error || written === data.length) finish(error, tookMs);
      else this.#writeOffThread(fd, offset + written, data.subarray(written), finish);
    });
    if (!isTaken) finish(this.#writeInline(fd, offset, data));
  }

  remove(segment: number): void {
    this.#removals = this.#removals
      .then(() => rm(this.#path(segment), { force: true }))
      .catch((error: Error) => void (this.#removalFailure = error));
  }

  /** No write is in flight. */
  async close(): Promise<void> {
    await this.#removals;
    await this.#current?.file.close();
    await this.#next?.then(
      (file) => file.close(),
      () => {},
    );
  }

  #needsSync(): boolean {
    return this.#options.durable && !writesAreSynced;
  }

  #writeInline(fd: number, offset: number, data: Buffer): Error | undefined {
    try {
      for (let written = 0; written < data.length;) {
        written += fs.writeSync(fd, data, written, data.length - written, offset + written);
      }
      if (this.#needsSync()) fs.fdatasyncSync(fd);
      return undefined;
    } catch (error) {
      return error as Error;
    }
  }

  #writeOffThread(fd: number, offset: number, data: Buffer, done: Done): void {
    fs.write(fd, data, 0, data.length, offset, (error, written) => {
      if (error) done(error);
      else if (written < data.length) {
        this.#writeOffThread(fd, offset + written, data.subarray(written), done);
      } else if (this.#needsSync()) fs.fdatasync(fd, (failure) => done(failure ?? undefined));
      else done();
    });
  }

  /** Segments are written in order, so the next one can be made ready in the meantime. */
  async #advanceTo(segment: number): Promise<void> {
    const previous = this.#current;
    const file = await (this.#next ?? this.#create(segment));
    this.#current = { segment, file };
    this.#next = this.#create(segment + 1);
    // A failure is reported to the write that needs the segment.
    this.#next.catch(() => {});
    await previous?.file.close();
  }

  async #create(segment: number): Promise<FileHandle> {
    const { durable, directory, segmentBytes: bytes } = this.#options;
    const path = this.#path(segment);
    const file = await open(path, 'wx', 0o600);
    if (!durable) return file;
    try {
      for (let offset = 0; offset < bytes; offset += zeros.length) {
        await file.write(zeros, 0, Math.min(zeros.length, bytes - offset), offset);
      }
      await file.sync();
    } catch (error) {
      // Otherwise each attempt to start on a full disk would use up what room has been made.
      await rm(path, { force: true });
      throw error;
    } finally {
      await file.close();
    }
    await syncDirectory(directory);
    return open(path, fs.constants.O_WRONLY | (writesAreSynced ? fs.constants.O_DSYNC : 0));
  }

  #path(segment: number): string {
    return join(this.#options.directory, `${String(segment).padStart(12, '0')}.log`);
  }
}

/** Makes the names in a directory durable. Windows does so by itself, and cannot be asked to. */
export async function syncDirectory(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const directory = await open(path, 'r');
  try {
    await directory.sync();
  } finally {
    await directory.close();
  }
}
