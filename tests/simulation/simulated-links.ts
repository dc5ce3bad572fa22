/**
 * Connections as TCP makes them. Each keeps its order, and loses messages only by breaking, which
 * its two ends learn at different times. Different connections overtake one another freely, an old
 * one its successor included.
 */
import type { Environment } from '../../engine/environment.ts';
import type { Link, LinkListener, Links } from '../../txn/cluster/links.ts';
import type { Random } from './random.ts';

export interface LinkFaults {
  /** One way. */
  latencyMs: number;
  /** The mean of a random addition to it. */
  jitterMs: number;
  /** The chance that a message is lost, and the connection with it. */
  loss: number;
}

interface Host {
  readonly environment: Environment;
  readonly address: string;
  readonly ends: Set<End>;
  onLink?: (link: Link) => LinkListener;
}

interface End {
  readonly host: Host;
  listener?: LinkListener;
  other?: End;
  /** What it has sent that has not arrived, oldest first. */
  readonly inFlight: { readonly dueMs: number; readonly arrive: () => void }[];
  readonly peerAddress: string;
  lossy: boolean;
  closed: boolean;
}

const retransmitMs = 200;

export class SimulatedLinks {
  readonly faults: LinkFaults = { latencyMs: 0.1, jitterMs: 0.2, loss: 0 };
  messages = 0;
  readonly #world: Environment;
  readonly #random: Random;
  readonly #hosts = new Map<string, Host>();
  readonly #cuts = new Set<string>();

  constructor(world: Environment, random: Random) {
    this.#world = world;
    this.#random = random;
  }

  /** Takes the place of the process that was at `address`. */
  attach(environment: Environment, address: string): Links {
    this.detach(address);
    const host: Host = { environment, address, ends: new Set() };
    this.#hosts.set(address, host);
    return {
      address,
      connect: (to, listener) => this.#connect(host, to, listener),
      accept: (onLink) => void (host.onLink = onLink),
    };
  }

  /** The process has died, and its kernel closes its connections. */
  detach(address: string): void {
    for (const end of this.#hosts.get(address)?.ends ?? []) this.#close(end);
    this.#hosts.delete(address);
  }

  /** Nothing passes between the two until `heal`, and neither is told. */
  cut(a: string, b: string): void {
    this.#cuts.add(`${a} ${b}`).add(`${b} ${a}`);
  }

  heal(): void {
    this.#cuts.clear();
  }

  #connect(host: Host, address: string, listener: LinkListener): Link {
    const near = newEnd(host, address);
    near.listener = listener;
    this.#transmit(near, () => {
      const target = this.#hosts.get(address);
      if (!target?.onLink) return this.#tellClosed(near, false);
      const far = newEnd(target, host.address);
      const { onLink } = target;
      near.other = far;
      far.other = near;
      target.environment.defer(() => (far.listener = onLink(this.#linkOf(far))));
    });
    return this.#linkOf(near);
  }

  #linkOf(end: End): Link {
    return { send: (message) => this.#send(end, message), close: () => this.#close(end) };
  }

  #send(end: End, message: unknown): void {
    if (end.closed || end.lossy) return;
    this.messages++;
    if (this.#random.chance(this.faults.loss)) {
      end.lossy = true;
      this.#world.setTimer(this.#random.delay(20), () => this.#tellClosed(end, true));
      this.#transmit(end, () => end.other && this.#tellClosed(end.other, true));
      return;
    }
    const copy = structuredClone(message);
    this.#transmit(end, () => {
      const far = end.other;
      far?.host.environment.defer(() => far.closed || far.listener?.onMessage(copy));
    });
  }

  #close(end: End): void {
    if (end.closed) return;
    end.closed = true;
    end.host.ends.delete(end);
    // What had not left the process is lost.
    if (end.inFlight.length > 1 && this.#random.chance(0.5)) end.inFlight.length = 1;
    this.#transmit(end, () => end.other && this.#tellClosed(end.other, true));
  }

  #tellClosed(end: End, opened: boolean): void {
    end.host.environment.defer(() => {
      if (end.closed) return;
      end.closed = true;
      end.host.ends.delete(end);
      end.listener?.onClose(opened ? 'connection reset' : 'connection refused', opened);
    });
  }

  #transmit(end: End, arrive: () => void): void {
    const delayMs = this.faults.latencyMs + this.#random.delay(this.faults.jitterMs);
    end.inFlight.push({ dueMs: this.#world.monotonicMs() + delayMs, arrive });
    if (end.inFlight.length === 1) this.#world.setTimer(delayMs, () => this.#deliver(end));
  }

  #deliver(end: End): void {
    if (this.#cuts.has(`${end.host.address} ${end.peerAddress}`)) {
      this.#world.setTimer(retransmitMs, () => this.#deliver(end));
      return;
    }
    end.inFlight.shift()?.arrive();
    if (end.inFlight.length === 0) return;
    const delayMs = Math.max(0, end.inFlight[0].dueMs - this.#world.monotonicMs());
    this.#world.setTimer(delayMs, () => this.#deliver(end));
  }
}

function newEnd(host: Host, peerAddress: string): End {
  const end: End = { host, peerAddress, inFlight: [], lossy: false, closed: false };
  host.ends.add(end);
  return end;
}
