import { availableParallelism } from 'node:os';
import type { Logger } from 'pino';
import { copyBytes } from './copy-bytes.ts';
import { Poller } from './poller.ts';
import { ReplyThread } from './reply-thread.ts';

export interface Dispatched {
  /** Takes the input that `hold` has kept for it, unless it already has. */
  serveHeld(): void;
  flush(): void;
}

/** With fewer replies to a turn than this, batching would only add to each one's wait. */
const busyRepliesMin = 3;
const averagedTurns = 64;
/** The thread costs 10 MB and 30 ms of processor time, which a short burst does not repay. */
const busyTurnsBeforeThread = 500;
const heldRequestBytesMax = 1024;

/**
 * Divides a busy turn of the event loop in three: all sockets that are ready are read, then their
 * requests are served, then the replies leave together. Each part finds its code in the processor's
 * cache, clients wake once for many replies, and the next turn finds many requests.
 */
export class Dispatcher {
  /** The requests that are held in this turn. */
  readonly held = Buffer.allocUnsafeSlow(64 * heldRequestBytesMax);
  readonly #logger: Logger;
  readonly #hasSecondCore = availableParallelism() > 1;
  readonly #poller = new Poller();
  #heldBytes = 0;
  #holders: Dispatched[] = [];
  #senders: Dispatched[] = [];
  #isScheduled = false;
  #repliesPerTurn = 0;
  #busyTurns = 0;
  #thread: ReplyThread | undefined;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** Otherwise a reply is unlikely to get company, and had better leave at once. */
  get isBusy(): boolean {
    return this.#repliesPerTurn >= busyRepliesMin;
  }

  /** Present while it pays to write through it. */
  get thread(): ReplyThread | undefined {
    return this.isBusy ? this.#thread : undefined;
  }

  /** Present while a wait for the next request is likely to be idle. */
  get poller(): Poller | undefined {
    return this.#hasSecondCore && !this.isBusy ? this.#poller : undefined;
  }

  /** Copies the start of `buffer` and gives its place in `held`, or -1 if it is to be served now. */
  hold(holder: Dispatched, buffer: Buffer, length: number): number {
    const start = this.#heldBytes;
    if (!this.isBusy || length > heldRequestBytesMax || start + length > this.held.length)
      return -1;
    copyBytes(buffer, length, this.held, start);
    this.#heldBytes += length;
    this.#holders.push(holder);
    this.#schedule();
    return start;
  }

  flushLater(sender: Dispatched): void {
    this.#senders.push(sender);
    this.#schedule();
  }

  /** All sockets and the log must have been closed. */
  async close(): Promise<void> {
    this.#busyTurns = Infinity;
    await this.#thread?.close();
  }

  #schedule(): void {
    if (!this.#isScheduled) setImmediate(this.#serveAll);
    this.#isScheduled = true;
  }

  readonly #serveAll = (): void => {
    const holders = this.#holders;
    if (holders.length === 0) return this.#flushAll();
    this.#holders = [];
    for (const holder of holders) holder.serveHeld();
    this.#heldBytes = 0;
    // Sessions that were handed a lock go on in earlier microtasks, so their replies come along.
    queueMicrotask(this.#flushAll);
  };

  readonly #flushAll = (): void => {
    const senders = this.#senders;
    this.#senders = [];
    this.#isScheduled = false;
    // A TLS socket that was resumed hands over its input between the serving and this.
    if (this.#holders.length > 0) this.#schedule();
    this.#repliesPerTurn += (senders.length - this.#repliesPerTurn) / averagedTurns;
    for (const sender of senders) sender.flush();
    if (this.isBusy && ++this.#busyTurns === busyTurnsBeforeThread && this.#hasSecondCore) {
      this.#startThread();
    }
  };

  #startThread(): void {
    const warn = (err: unknown): void => this.#logger.warn({ err }, 'no thread for replies');
    try {
      this.#thread = new ReplyThread(warn);
    } catch (error) {
      // The process is at its limit of threads, or is not permitted any.
      warn(error);
    }
  }
}
