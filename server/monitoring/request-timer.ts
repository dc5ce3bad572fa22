export interface RequestObserver {
  observeRequest(durationMs: number): void;
  observeError(code: string): void;
}

/** Times a connection's requests, from their first message until the reply is durable and sent. */
export class RequestTimer {
  readonly #observer: RequestObserver;
  #startMs: number | undefined;
  readonly #answeredStartsMs: number[] = [];

  constructor(observer: RequestObserver) {
    this.#observer = observer;
  }

  onMessage(): void {
    this.#startMs ??= performance.now();
  }

  onAnswered(): void {
    if (this.#startMs !== undefined) this.#answeredStartsMs.push(this.#startMs);
    this.#startMs = undefined;
  }

  onSent(): void {
    const nowMs = performance.now();
    let startMs: number | undefined;
    while ((startMs = this.#answeredStartsMs.pop()) !== undefined) {
      this.#observer.observeRequest(nowMs - startMs);
    }
  }
}
