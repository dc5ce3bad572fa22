import type { Environment } from '../../engine/environment.ts';

export interface MachineOptions {
  /** The wall clock's lead over the world's. */
  readonly skewMs?: number;
  /** How much faster than the world's both clocks run, as a fraction. */
  readonly drift?: number;
}

/** One process's view of a shared world: clocks of its own, and pauses. */
export class Machine implements Environment {
  readonly #world: Environment;
  #drift: number;
  #monotonicMs: number;
  #readAtMs: number;
  #wallLeadMs: number;
  #pauses = 0;
  #suspensions = 0;
  #crashed = false;
  /** What came due during a pause. */
  #held: (() => void)[] = [];

  constructor(world: Environment, { skewMs = 0, drift = 0 }: MachineOptions = {}) {
    this.#world = world;
    this.#drift = drift;
    this.#readAtMs = world.monotonicMs();
    this.#monotonicMs = world.random() * 1000;
    this.#wallLeadMs = world.wallMs() + skewMs - this.#monotonicMs;
  }

  get isPaused(): boolean {
    return this.#pauses > 0;
  }

  monotonicMs(): number {
    const nowMs = this.#world.monotonicMs();
    const passedMs = (nowMs - this.#readAtMs) * (1 + this.#drift);
    if (this.#suspensions > 0) this.#wallLeadMs += passedMs;
    else this.#monotonicMs += passedMs;
    this.#readAtMs = nowMs;
    return this.#monotonicMs;
  }

  wallMs(): number {
    return Math.floor(this.monotonicMs() + this.#wallLeadMs);
  }

  setTimer(delayMs: number, callback: () => void): () => void {
    let cancelled = false;
    const cancel = this.#world.setTimer(delayMs / (1 + this.#drift), () =>
      this.#run(() => cancelled || callback()),
    );
    return () => {
      cancelled = true;
      cancel();
    };
  }

  whenIdle(_waitMsMax: number, callback: () => void): void {
    this.defer(callback);
  }

  defer(callback: () => void): void {
    this.#world.defer(() => this.#run(callback));
  }

  random(): number {
    return this.#world.random();
  }

  setDrift(drift: number): void {
    this.monotonicMs();
    this.#drift = drift;
  }

  stepWall(byMs: number): void {
    this.#wallLeadMs += byMs;
  }

  /** Like SIGSTOP: the clocks go on. */
  pause(durationMs: number): void {
    this.#pauses++;
    this.#world.setTimer(durationMs, () => {
      this.#pauses--;
      for (const callback of this.#held.splice(0)) this.#run(callback);
    });
  }

  /** Like closing a laptop: the monotonic clock misses the pause. */
  suspend(durationMs: number): void {
    this.monotonicMs();
    this.#suspensions++;
    this.#world.setTimer(durationMs, () => {
      this.monotonicMs();
      this.#suspensions--;
    });
    this.pause(durationMs);
  }

  /** Nothing of this process ever runs again. */
  crash(): void {
    this.#crashed = true;
    this.#held = [];
  }

  #run(callback: () => void): void {
    if (this.#crashed) return;
    if (this.#pauses > 0) this.#held.push(callback);
    else callback();
  }
}
