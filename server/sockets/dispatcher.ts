import { availableParallelism } from 'node:os';
import type { Logger } from 'pino';
import { ReplyThread } from './reply-thread.ts';

export interface Flushable {
  flush(): void;
}

/** With fewer replies to a turn than this, waking a thread would only add to each one's wait. */
const busyRepliesMin = 3;
const averagedTurns = 64;
/** The thread costs 10 MB and 30 ms of processor time, which a short burst does not repay. */
const busyTurnsBeforeThread = 500;

/**
 * Holds back replies until the event loop has served every socket that was ready, then sends them
 * together. Clients wake once for many replies, and the next turn finds many requests.
 */
export class Outbox {
  readonly #logger: Logger;
  #waiting: Flushable[] = [];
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

  add(flushable: Flushable): void {
    if (this.#waiting.push(flushable) === 1) setImmediate(this.#flushAll);
  }

  /** All sockets must have been closed. */
  async close(): Promise<void> {
    this.#busyTurns = Infinity;
    await this.#thread?.close();
  }

  readonly #flushAll = (): void => {
    const waiting = this.#waiting;
    this.#waiting = [];
    this.#repliesPerTurn += (waiting.length - this.#repliesPerTurn) / averagedTurns;
    for (const flushable of waiting) flushable.flush();
    if (this.isBusy && ++this.#busyTurns === busyTurnsBeforeThread && availableParallelism() > 1) {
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
