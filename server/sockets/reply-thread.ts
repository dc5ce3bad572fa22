/**
 * Writing to sockets takes a quarter of a busy server's time, nearly all of it in the kernel, so a
 * second thread does that. Replies wait for it in a ring of slots in shared memory.
 *
 * The thread never waits for a peer. What a socket does not take goes back to its owner, and so does
 * all that was queued behind it for that socket, which keeps the bytes in order.
 *
 * Since it is awake anyway, it also makes the log's flushes while those are small and fast.
 */
import { getSystemErrorName } from 'node:util';
import { Worker } from 'node:worker_threads';
import type { WriteDone, WriteHelper } from '../../engine/file-log-device.ts';
import { copyBytes } from './copy-bytes.ts';

export interface ReplyOwner {
  /** Must stay open until the last reply is done, or another file could get it and the reply. */
  readonly descriptor: number;
  /** Called once for each reply, in order, with the part that was not written. */
  onReplyDone(rest: Buffer | undefined): void;
}

export const replyBytesMax = 16 * 1024;
/** A power of two, since the counts of replies wrap around. */
const slotCount = 256;
/** The odd size spreads the slots over the processor's cache. */
const slotBytes = replyBytesMax + 192;

/** Places in the shared numbers. What different threads write is on different cache lines. */
const queuedAt = 0;
const awaitedAt = 1;
const doneAt = 32;
/** What came of the one write to a file. */
const errnoAt = 48;
const tookMicrosecondsAt = 49;
const slotsAt = 64;
const numbersPerSlot = 16;
const field = { descriptor: 0, follows: 1, length: 2, unwritten: 3, offset: 4 };
const noOffset = -1;

// A message says that the thread has started, or that it has left something unwritten.
const threadSource = `
  const { parentPort, workerData: { numbers, bytes } } = require('node:worker_threads');
  const { writeSync } = require('node:fs');
  const jammed = new Set();
  parentPort.postMessage(null);
  for (let done = 0; ; ) {
    while (Atomics.load(numbers, ${queuedAt}) === done) Atomics.wait(numbers, ${queuedAt}, done);
    const slot = done & ${slotCount - 1};
    const at = ${slotsAt} + slot * ${numbersPerSlot};
    const descriptor = numbers[at + ${field.descriptor}];
    let unwritten = numbers[at + ${field.length}];
    if (!numbers[at + ${field.follows}]) jammed.delete(descriptor);
    const offset = numbers[at + ${field.offset}];
    const startedMs = offset === ${noOffset} ? 0 : performance.now();
    try {
      if (!jammed.has(descriptor)) {
        unwritten -= writeSync(descriptor, bytes, slot * ${slotBytes}, unwritten, offset);
      }
    } catch (error) {
      // A socket is full, or its owner will meet the same error.
      if (offset !== ${noOffset}) numbers[${errnoAt}] = error.errno ?? -1;
    }
    if (offset !== ${noOffset}) numbers[${tookMicrosecondsAt}] = 1000 * (performance.now() - startedMs);
    numbers[at + ${field.unwritten}] = unwritten;
    Atomics.store(numbers, ${doneAt}, (done = (done + 1) | 0));
    if (Atomics.load(numbers, ${awaitedAt})) Atomics.notify(numbers, ${doneAt});
    if (unwritten > 0) {
      jammed.add(descriptor);
      parentPort.postMessage(null);
    }
  }
`;

export class ReplyThread implements WriteHelper {
  readonly #numbers = new Int32Array(
    new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT * (slotsAt + slotCount * numbersPerSlot)),
  );
  readonly #bytes = Buffer.from(new SharedArrayBuffer(slotCount * slotBytes));
  readonly #owners = new Array<ReplyOwner | undefined>(slotCount).fill(undefined);
  readonly #worker: Worker;
  #started = false;
  #queued = 0;
  #collected = 0;

  /** After `onFailure` it takes no replies. It can only fail to start. */
  constructor(onFailure: (error: Error) => void) {
    const workerData = { numbers: this.#numbers, bytes: this.#bytes };
    this.#worker = new Worker(threadSource, { eval: true, workerData, execArgv: [], env: {} });
    this.#worker.on('error', onFailure).on('message', () => {
      this.#started = true;
      this.collect();
    });
  }

  get hasRoom(): boolean {
    return this.#started && ((this.#queued - this.#collected) | 0) < slotCount;
  }

  /** Copies the start of `buffer`. `follows` says that the owner has a reply that is not done yet. */
  add(
    owner: ReplyOwner,
    buffer: Buffer,
    length: number,
    follows: boolean,
    offset = noOffset,
  ): void {
    const numbers = this.#numbers;
    const slot = this.#queued & (slotCount - 1);
    const at = slotsAt + slot * numbersPerSlot;
    copyBytes(buffer, length, this.#bytes, slot * slotBytes);
    numbers[at + field.descriptor] = owner.descriptor;
    numbers[at + field.follows] = Number(follows);
    numbers[at + field.length] = length;
    numbers[at + field.offset] = offset;
    this.#owners[slot] = owner;
    const earlier = this.#queued;
    Atomics.store(numbers, queuedAt, (this.#queued = (earlier + 1) | 0));
    // A thread that has earlier replies left will find this one too.
    if (Atomics.load(numbers, doneAt) === earlier) Atomics.notify(numbers, queuedAt);
  }

  /** One at a time. The event loop polls for its end, which is sooner than a message could come. */
  tryWrite(descriptor: number, offset: number, data: Buffer, done: WriteDone): boolean {
    const { length } = data;
    if (!this.hasRoom || length > replyBytesMax || offset >= 2 ** 31) return false;
    const numbers = this.#numbers;
    let written: number | undefined;
    const onReplyDone = (rest?: Buffer): void => void (written = length - (rest?.length ?? 0));
    numbers[errnoAt] = 0;
    this.add({ descriptor, onReplyDone }, data, length, false, offset);
    const poll = (): void => {
      this.collect();
      if (written === undefined) return void setImmediate(poll);
      const error = numbers[errnoAt] === 0 ? undefined : writeError(numbers[errnoAt]);
      done(error, written, numbers[tookMicrosecondsAt] / 1000);
    };
    setImmediate(poll);
    return true;
  }

  /** Tells the owners of the replies that are done, and frees their slots. */
  collect(): void {
    const done = Atomics.load(this.#numbers, doneAt);
    // An owner may call again from within.
    while (((done - this.#collected) | 0) > 0) {
      const slot = this.#collected & (slotCount - 1);
      const at = slotsAt + slot * numbersPerSlot;
      const owner = this.#owners[slot] as ReplyOwner;
      const end = slot * slotBytes + this.#numbers[at + field.length];
      const start = end - this.#numbers[at + field.unwritten];
      this.#owners[slot] = undefined;
      this.#collected = (this.#collected + 1) | 0;
      owner.onReplyDone(start < end ? Buffer.from(this.#bytes.subarray(start, end)) : undefined);
    }
  }

  /** Blocks until the oldest reply, of which there must be one, is done. That is one write at most. */
  collectNext(): void {
    Atomics.store(this.#numbers, awaitedAt, 1);
    Atomics.wait(this.#numbers, doneAt, this.#collected);
    Atomics.store(this.#numbers, awaitedAt, 0);
    this.collect();
  }

  /** All sockets and files must have been closed. */
  async close(): Promise<void> {
    while (this.#collected !== this.#queued) this.collectNext();
    await this.#worker.terminate();
  }
}

function writeError(errno: number): Error {
  const code = getSystemErrorName(errno);
  return Object.assign(new Error(`${code}, write`), { code, errno, syscall: 'write' });
}
