const pollMs = 0.05;
const missesMax = 3;
const restReplies = 256;
/** So many replies in a row make their client a lone one. */
const loneReplies = 8;

/**
 * Keeps the event loop awake for a moment after a reply, while one client alone answers that quickly.
 * Waking a processor that has gone to sleep takes as long as a short statement.
 */
export class Poller {
  #isScheduled = false;
  /** Zero once the request has come. */
  #untilMs = 0;
  #misses = 0;
  #repliesToSkip = 0;
  #lastClient: object | undefined;

  onReply(client: object): void {
    if (client !== this.#lastClient) this.#repliesToSkip = loneReplies;
    this.#lastClient = client;
    if (this.#repliesToSkip > 0) return void this.#repliesToSkip--;
    this.#untilMs = performance.now() + pollMs;
    if (!this.#isScheduled) this.#poll();
  }

  onRequest(): void {
    if (this.#untilMs > 0) this.#untilMs = this.#misses = 0;
  }

  readonly #poll = (): void => {
    this.#isScheduled = this.#untilMs > 0 && performance.now() < this.#untilMs;
    if (this.#isScheduled) return void setImmediate(this.#poll);
    if (this.#untilMs > 0 && ++this.#misses >= missesMax) this.#repliesToSkip = restReplies;
    this.#untilMs = 0;
  };
}
