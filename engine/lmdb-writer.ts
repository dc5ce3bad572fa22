/**
 * Makes LMDB's writes on a thread of our own, which gets them as one string a batch.
 *
 * lmdb has a queue and a thread for this, but they keep several objects alive for each write, which
 * costs the event loop more than the write itself. Its thread also reads the queue without a memory
 * barrier, which on arm64 can abort the process.
 */
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import type { RootDatabaseOptionsWithPath } from 'lmdb';
import type { Bytes, Key } from './bytes.ts';
import type { Done } from './commit-log.ts';
import { StorageError } from './errors.ts';

/** `prune` removes its key unless the last table has a key that begins with its value. */
export const operations = { put: 0, remove: 1, prune: 2 } as const;
export type Operation = (typeof operations)[keyof typeof operations];

export interface Writer {
  /** `table` is a place in the list of tables. */
  write(operation: Operation, table: number, key: Key, value?: Bytes): void;
  /** Calls `done`, later and in order, once all earlier writes are committed. */
  whenStored(done: Done): void;
  close(): Promise<void>;
}

export function writeFailure(path: string, reason: string): Error {
  return new StorageError(`Cannot write to ${path}: the disk is full or has failed (${reason}).`);
}

type Settings = RootDatabaseOptionsWithPath & { readonly path: string };

interface ThreadData {
  readonly from: string;
  readonly settings: Settings;
  /** The thread opens the store by its path much later, and must find the same file there. */
  readonly inode: bigint;
  readonly tableNames: readonly string[];
  readonly operations: typeof operations;
  /** Shared flags. The thread raises `isWriting` and then writes, unless it finds `isExiting`. */
  readonly isWriting: Int32Array;
  readonly isExiting: Int32Array;
}

/** How many batches are stored, or why no more will be. */
type Report = number | string;

const batchBytesMax = 1 << 18;

const running = new Set<ThreadData>();

/** An exit ends threads wherever they are, and lmdb deadlocks if that is within a transaction. */
function haltThreads(): void {
  for (const { isWriting, isExiting } of running) {
    Atomics.store(isExiting, 0, 1);
    while (Atomics.wait(isWriting, 0, 1) !== 'not-equal');
  }
}

export class LmdbWriter implements Writer {
  readonly #data: ThreadData;
  /** Started by the first write, so that a start does not wait for it. */
  #thread: Worker | undefined;
  #batch = '';
  #sentCount = 0;
  #storedCount = 0;
  readonly #waiters: { readonly count: number; readonly done: Done }[] = [];
  #failure: Error | undefined;

  constructor(settings: Settings, tableNames: readonly string[]) {
    const [isWriting, isExiting] = [0, 0].map(() => new Int32Array(new SharedArrayBuffer(4)));
    const inode = statSync(settings.path, { bigint: true }).ino;
    const from = import.meta.url;
    this.#data = { from, settings, inode, tableNames, operations, isWriting, isExiting };
  }

  write(operation: Operation, table: number, key: Key, value: Bytes = ''): void {
    const size = value.length;
    // On its own, the largest value still fits in a string.
    if (size > batchBytesMax) this.#send();
    // prettier-ignore
    const header = String.fromCharCode(
      operation, table, key.length & 0xff, key.length >> 8,
      size & 0xff, (size >> 8) & 0xff, (size >> 16) & 0xff, size >>> 24,
    );
    this.#batch += header + key + value;
    if (this.#batch.length >= batchBytesMax) this.#send();
  }

  whenStored(done: Done): void {
    this.#send();
    this.#waiters.push({ count: this.#sentCount, done });
    if (this.#failure || this.#storedCount === this.#sentCount) queueMicrotask(() => this.#wake());
  }

  async close(): Promise<void> {
    this.#send();
    const thread = this.#thread;
    if (!thread) return;
    thread.postMessage(undefined);
    await once(thread, 'exit');
  }

  #send(): void {
    const batch = this.#batch;
    this.#batch = '';
    if (batch === '' || this.#failure) return;
    (this.#thread ??= this.#start()).postMessage(batch);
    this.#sentCount++;
  }

  #start(): Worker {
    const source = `(${storeBatches})(require, Buffer)`;
    if (running.size === 0) process.on('exit', haltThreads);
    running.add(this.#data);
    return new Worker(source, { eval: true, workerData: this.#data, execArgv: [] })
      .on('message', (report: Report) => this.#hear(report))
      .on('error', ({ message }) => this.#hear(message))
      .on('exit', () => {
        this.#thread = undefined;
        running.delete(this.#data);
        if (running.size === 0) process.off('exit', haltThreads);
      });
  }

  #hear(report: Report): void {
    if (typeof report === 'number') this.#storedCount = report;
    else this.#failure ??= writeFailure(this.#data.settings.path, report);
    this.#wake();
  }

  #wake(): void {
    const waiters = this.#waiters;
    while (waiters.length > 0 && (this.#failure || waiters[0].count <= this.#storedCount)) {
      waiters.shift()?.done(this.#failure);
    }
  }
}

/** A part of a batch. lmdb takes a buffer with these two fields as a value without copying it. */
type Part = Buffer & { start: number; end: number };
type KeyPart = { readonly bytes: Buffer; start: number; end: number };
/** lmdb's types know only the keys that it can encode itself. */
type Table = {
  putSync(key: KeyPart, value: Part, options?: { append: boolean }): boolean;
  removeSync(key: KeyPart): boolean;
};

/**
 * The thread. It runs from its text, so it can use nothing else in this file. A transaction takes
 * all the batches that are waiting, and after one has failed nothing more is stored.
 */
function storeBatches(load: NodeJS.Require, buffers: typeof Buffer): void {
  const threads = load('node:worker_threads') as typeof import('node:worker_threads');
  const { createRequire } = load('node:module') as typeof import('node:module');
  const data = threads.workerData as ThreadData;
  const { settings, tableNames, operations: kinds, isWriting, isExiting } = data;
  const port = threads.parentPort as import('node:worker_threads').MessagePort;
  const files = load('node:fs') as typeof import('node:fs');
  if (files.statSync(settings.path, { bigint: true, throwIfNoEntry: false })?.ino !== data.inode) {
    throw new Error('the file has been moved or removed');
  }
  const lmdb = createRequire(data.from)('lmdb') as typeof import('lmdb');
  const guard = {
    /** Whatever may begin a transaction goes through here. */
    run<T>(work: () => T): T {
      try {
        Atomics.store(isWriting, 0, 1);
        if (Atomics.load(isExiting, 0) === 1) throw new Error('the process is ending');
        return work();
      } finally {
        Atomics.store(isWriting, 0, 0);
        Atomics.notify(isWriting, 0);
      }
    },
  };
  const root = guard.run(() => lmdb.open(settings));
  const keyCodec = {
    writeKey({ bytes, start, end }: KeyPart, target: Uint8Array, at: number): number {
      if (end - start > 64) bytes.copy(target, at, start, end);
      else for (let index = start; index < end; index++) target[at + index - start] = bytes[index];
      return at + end - start;
    },
  };
  const encoder = {
    copyBuffers: true,
    encode(value: Part): Part {
      return value;
    },
  };
  const tables = tableNames.map((name) => {
    const options = { name, keyEncoding: 'binary', encoder } as const;
    return Object.assign(
      guard.run(() => root.openDB(options)),
      keyCodec,
    ) as unknown as Table;
  });
  const lastName = tableNames[tableNames.length - 1];
  const lastTable = guard.run(() =>
    root.openDB<Buffer, Buffer>({ name: lastName, keyEncoding: 'binary' }),
  );
  const atEnd = { append: true };
  const transactionBytesMax = 4 << 20;

  const writer = {
    storedCount: 0,
    hasFailed: false,
    /** A put at the end of a table needs no search. After one is refused, so many go without a try. */
    putsUntilAppend: 0,
    put(table: Table, key: KeyPart, value: Part): void {
      if (this.putsUntilAppend-- <= 0) {
        if (table.putSync(key, value, atEnd)) return;
        this.putsUntilAppend = 32;
      }
      table.putSync(key, value);
    },
    hasKeyWith(prefix: Buffer): boolean {
      const [first] = lastTable.getKeys({ start: prefix, limit: 1 });
      return first?.subarray(0, prefix.length).equals(prefix) === true;
    },
    store(batch: Bytes): void {
      const bytes = Object.assign(buffers.allocUnsafeSlow(batch.length), { start: 0, end: 0 });
      bytes.write(batch, 'latin1');
      const key = { bytes, start: 0, end: 0 };
      for (let at = 0; at < bytes.length; at = bytes.end) {
        const table = tables[bytes[at + 1]];
        key.start = at + 8;
        key.end = bytes.start = key.start + bytes.readUInt16LE(at + 2);
        bytes.end = bytes.start + bytes.readUInt32LE(at + 4);
        if (bytes[at] === kinds.put) this.put(table, key, bytes);
        else if (
          bytes[at] === kinds.remove ||
          !this.hasKeyWith(bytes.subarray(bytes.start, bytes.end))
        ) {
          table.removeSync(key);
        }
      }
      this.storedCount++;
    },
    /** Returns whether the request to close came next. */
    storeFrom(first: Bytes): boolean {
      this.store(first);
      for (let size = first.length; size < transactionBytesMax;) {
        const next = threads.receiveMessageOnPort(port);
        if (!next) break;
        const batch = next.message as Bytes | undefined;
        if (batch === undefined) return true;
        this.store(batch);
        size += batch.length;
      }
      return false;
    },
  };

  port.on('message', (batch: Bytes | undefined) => {
    let isClosing = batch === undefined;
    if (batch !== undefined && !writer.hasFailed) {
      try {
        guard.run(() => root.transactionSync(() => void (isClosing = writer.storeFrom(batch))));
        port.postMessage(writer.storedCount);
      } catch (error) {
        writer.hasFailed = true;
        port.postMessage((error as Error).message);
      }
    }
    if (isClosing) void root.close().then(() => port.close());
  });
}
