export interface Flushable {
  flush(): void;
}

/**
 * Holds back replies until the event loop has served every socket that was ready, then sends them
 * together. Clients wake once for many replies, and the next turn finds many requests.
 */
export class Outbox {
  #waiting: Flushable[] = [];

  add(flushable: Flushable): void {
    if (this.#waiting.push(flushable) === 1) setImmediate(this.#flushAll);
  }

  readonly #flushAll = (): void => {
    const waiting = this.#waiting;
    this.#waiting = [];
    for (const flushable of waiting) flushable.flush();
  };
}
