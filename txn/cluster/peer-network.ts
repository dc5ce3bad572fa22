/** The network between members, over one link in each direction. It keeps nothing for resending. */
import type { Environment } from '../../engine/environment.ts';
import type { Timestamp } from '../api.ts';
import type { ClockBound, ClockBoundParts, Pong } from './clock-bound.ts';
import type { Link, LinkListener, Links } from './links.ts';
import { loopbackLink } from './loopback-link.ts';
import {
  NetworkError,
  type Call,
  type Method,
  type Network,
  type NodeId,
  type Sender,
} from './network.ts';
import type { Answer, Greeting, Question } from './peer-messages.ts';
import { isRunning } from './roster.ts';

/** The heartbeat between peers, and all that a joining node may send or answer. */
export const ping: Method<undefined, Pong> = { name: 'ping' };
export const pingIntervalMs = 100;

/** Paces both reconnection and callers who retry at once. */
const redialDelayMs = 50;

export interface PeerNetworkParts extends ClockBoundParts {
  readonly environment: Environment;
  readonly links: Links;
  readonly bound: ClockBound;
}

interface PendingRequest {
  readonly method: string;
  readonly sentAtMs: number;
  readonly done: (reply: unknown) => void;
  readonly cancelTimer: (() => void) | undefined;
}

interface Outbound {
  readonly node: NodeId;
  readonly serial: number;
  readonly pending: Map<number, PendingRequest>;
  /** What waits for the link to be dialled. */
  readonly queue: Question[];
  link: Link | undefined;
  incarnation: number;
  silentRounds: number;
}

interface Inbound {
  readonly link: Link;
  readonly calls: Map<number, Call<unknown>>;
  greeting: Greeting | undefined;
  silentRounds: number;
}

export class PeerNetwork implements Network {
  readonly #parts: PeerNetworkParts;
  readonly #servers = new Map<string, (body: never, call: Call<unknown>) => void>();
  readonly #receivers = new Map<string, (body: never, from: Sender) => void>();
  readonly #brokenListeners = new Set<(node: NodeId, direction: 'to' | 'from') => void>();
  readonly #outbound = new Map<NodeId, Outbound>();
  readonly #inbound = new Set<Inbound>();
  readonly #serials = new Map<NodeId, number>();
  readonly #greetings = new Map<NodeId, Greeting>();
  readonly #failures = new Map<NodeId, { readonly atMs: number; readonly reason: string }>();
  #self: Sender | undefined;
  #admitted = false;
  #lastId = 0;

  constructor(parts: PeerNetworkParts) {
    this.#parts = parts;
    parts.links.accept((link) => this.#accept(link));
  }

  request<Body, Reply>(
    to: NodeId,
    { name }: Method<Body, Reply>,
    body: Body,
    timeoutMs: number,
    done: (reply: Reply | NetworkError) => void,
  ): () => void {
    const { environment, stopwatch } = this.#parts;
    if (!this.#admitted && name !== ping.name) {
      return environment.setTimer(redialDelayMs, () => done(new NetworkError(to, 'unsent')));
    }
    const outbound = this.#outboundTo(to);
    const id = ++this.#lastId;
    const abandon = (): void => {
      if (!outbound.pending.delete(id)) return;
      cancelTimer?.();
      if (this.#outbound.get(to) === outbound) this.#ask(outbound, ['cancel', id]);
    };
    const cancelTimer =
      timeoutMs === Infinity
        ? undefined
        : environment.setTimer(timeoutMs, () => {
            abandon();
            done(new NetworkError(to, 'timeout'));
          });
    const sentAtMs = stopwatch.nowMs();
    outbound.pending.set(id, { method: name, sentAtMs, done, cancelTimer } as PendingRequest);
    this.#ask(outbound, ['request', this.#reading(), name, body, id]);
    return abandon;
  }

  send<Body>(to: NodeId, { name, canWait }: Method<Body>, body: Body): void {
    if (!this.#admitted) return;
    this.#ask(this.#outboundTo(to), ['message', this.#reading(), name, body], canWait);
  }

  serve<Body, Reply>(
    { name }: Method<Body, Reply>,
    handler: (body: Body, call: Call<Reply>) => void,
  ): void {
    this.#servers.set(name, handler);
  }

  receive<Body>({ name }: Method<Body>, handler: (body: Body, from: Sender) => void): void {
    this.#receivers.set(name, handler);
  }

  onBroken(listener: (node: NodeId, direction: 'to' | 'from') => void): () => void {
    this.#brokenListeners.add(listener);
    return () => void this.#brokenListeners.delete(listener);
  }

  /** From here on pings go out and are answered, as this incarnation. */
  open(self: Sender): void {
    this.#self = self;
  }

  /** Lets all other traffic flow. */
  admit(): void {
    this.#admitted = true;
  }

  /** Breaks every link, at the end of an incarnation. */
  shut(): void {
    this.#self = undefined;
    this.#admitted = false;
    this.#breakWhere(() => 'this node has stopped serving');
  }

  /** Breaks the links with incarnations that have ended. */
  followRoster(): void {
    this.#breakWhere((_, peer) => {
      const gone = peer && this.#parts.roster.hasEnded(peer.node, peer.incarnation);
      return gone ? 'it has stopped serving' : undefined;
    });
  }

  /** Call it with every round of pings. Counting rounds blames no peer for a pause of our own. */
  breakSilentLinks(): void {
    const roundsMax = this.#parts.settings.livenessMs / pingIntervalMs;
    this.#breakWhere((end, peer) => {
      const silent = peer?.node !== this.#self?.node && ++end.silentRounds > roundsMax;
      return silent ? 'it does not answer' : undefined;
    });
  }

  /** Why the link to `node` broke, unless it has answered since. */
  failure(node: NodeId): string | undefined {
    return this.#failures.get(node)?.reason;
  }

  /** Whether `node` has left a whole round of pings unanswered. */
  isSilent(node: NodeId): boolean {
    return this.#failures.has(node) || (this.#outbound.get(node)?.silentRounds ?? 0) > 1;
  }

  #breakWhere(
    reasonFor: (end: Outbound | Inbound, peer: Sender | undefined) => string | undefined,
  ): void {
    for (const outbound of Array.from(this.#outbound.values())) {
      const dialled = outbound.link !== undefined;
      const reason = reasonFor(outbound, dialled ? outbound : undefined);
      if (reason !== undefined) this.#breakOutbound(outbound, reason, dialled);
    }
    for (const inbound of Array.from(this.#inbound)) {
      if (reasonFor(inbound, inbound.greeting?.from) !== undefined) this.#breakInbound(inbound);
    }
  }

  #reading(): Timestamp {
    return this.#admitted ? this.#parts.clock.now() : 0;
  }

  #announceBreak(node: NodeId, direction: 'to' | 'from'): void {
    for (const listener of Array.from(this.#brokenListeners)) listener(node, direction);
  }

  #ask(outbound: Outbound, question: Question, canWait = false): void {
    if (outbound.link) outbound.link.send(question, canWait);
    else outbound.queue.push(question);
  }

  #outboundTo(node: NodeId): Outbound {
    const known = this.#outbound.get(node);
    if (known) return known;
    const { environment } = this.#parts;
    const serial = (this.#serials.get(node) ?? 0) + 1;
    this.#serials.set(node, serial);
    const outbound: Outbound = {
      node,
      serial,
      pending: new Map(),
      queue: [],
      link: undefined,
      incarnation: 0,
      silentRounds: 0,
    };
    this.#outbound.set(node, outbound);
    const sinceMs = environment.monotonicMs() - (this.#failures.get(node)?.atMs ?? -Infinity);
    if (sinceMs >= redialDelayMs) environment.defer(() => this.#dial(outbound));
    else environment.setTimer(redialDelayMs - sinceMs, () => this.#dial(outbound));
    return outbound;
  }

  #dial(outbound: Outbound): void {
    const { environment, links, roster } = this.#parts;
    const { node, serial } = outbound;
    const from = this.#self;
    const record = roster.record(node);
    if (this.#outbound.get(node) !== outbound) return;
    if (!from || !record || !isRunning(record)) {
      return this.#breakOutbound(outbound, 'it is not running', false);
    }
    const listener: LinkListener = {
      onMessage: (answer) => this.#onAnswer(outbound, answer as Answer),
      onClose: (reason, opened) => this.#breakOutbound(outbound, reason, opened),
    };
    const link =
      node === from.node
        ? loopbackLink(environment, listener, (far) => this.#accept(far))
        : links.connect(record.address, listener);
    outbound.link = link;
    outbound.incarnation = record.incarnation;
    const to = { node, incarnation: record.incarnation };
    link.send({ clusterId: roster.clusterId, from, to, serial } satisfies Greeting);
    for (const question of outbound.queue.splice(0)) link.send(question);
  }

  #onAnswer(outbound: Outbound, answer: Answer): void {
    const { node, pending } = outbound;
    const { bound } = this.#parts;
    outbound.silentRounds = 0;
    this.#failures.delete(node);
    const request = pending.get(answer[1]);
    if (!request) return;
    if (answer[0] === 'reply') {
      const [, , clock, body] = answer;
      const plausible = !this.#admitted || bound.admit(node, clock);
      if (request.method === ping.name)
        bound.samplePong(node, request.sentAtMs, clock, body as Pong);
      else if (plausible) bound.sample(node, request.sentAtMs, clock);
      else return this.#breakOutbound(outbound, 'its clock is too far ahead', true);
    }
    pending.delete(answer[1]);
    request.cancelTimer?.();
    request.done(answer[0] === 'reply' ? answer[3] : new NetworkError(node, 'unsent'));
  }

  #breakOutbound(outbound: Outbound, reason: string, opened: boolean): void {
    const { environment, log, roster } = this.#parts;
    const { node, pending } = outbound;
    if (this.#outbound.get(node) !== outbound) return;
    this.#outbound.delete(node);
    outbound.link?.close();
    const record = roster.record(node);
    const expected = !this.#self || record?.state !== 'live' || record.draining;
    if (!expected && !this.#failures.has(node)) log.warn(`lost node ${node}: ${reason}`);
    this.#failures.set(node, { atMs: environment.monotonicMs(), reason });
    this.#announceBreak(node, 'to');
    for (const [id, request] of pending) {
      pending.delete(id);
      request.cancelTimer?.();
      request.done(new NetworkError(node, opened ? 'broken' : 'unsent'));
    }
  }

  #accept(link: Link): LinkListener {
    const inbound: Inbound = { link, calls: new Map(), greeting: undefined, silentRounds: 0 };
    this.#inbound.add(inbound);
    return {
      onMessage: (message) => {
        inbound.silentRounds = 0;
        if (inbound.greeting) this.#onQuestion(inbound, inbound.greeting.from, message as Question);
        else this.#onGreeting(inbound, message as Greeting);
      },
      onClose: () => this.#breakInbound(inbound),
    };
  }

  #onGreeting(inbound: Inbound, greeting: Greeting): void {
    const { roster } = this.#parts;
    const { clusterId, from, to, serial } = greeting;
    const last = this.#greetings.get(from.node);
    const late = last && (from.incarnation - last.from.incarnation || serial - last.serial) <= 0;
    const forUs = to.node === this.#self?.node && to.incarnation === this.#self.incarnation;
    const gone = roster.hasEnded(from.node, from.incarnation);
    if (clusterId !== roster.clusterId || !forUs || late || gone)
      return this.#breakInbound(inbound);
    for (const other of this.#inbound) {
      if (other.greeting?.from.node === from.node) this.#breakInbound(other);
    }
    inbound.greeting = greeting;
    this.#greetings.set(from.node, greeting);
    const expected = last?.from.incarnation === from.incarnation ? last.serial + 1 : 1;
    if (serial !== expected) this.#announceBreak(from.node, 'from');
  }

  #onQuestion(inbound: Inbound, from: Sender, question: Question): void {
    if (question[0] === 'cancel') {
      const call = inbound.calls.get(question[1]);
      inbound.calls.delete(question[1]);
      return call?.onAbandoned?.();
    }
    const [, clock, method, body] = question;
    const welcome =
      (this.#admitted && this.#parts.bound.admit(from.node, clock)) || method === ping.name;
    if (question[0] === 'message') {
      const receiver = welcome && this.#receivers.get(method);
      if (receiver) return receiver(body as never, from);
      // Breaking the link would fail the commits on it, for a part of the node that is yet to start.
      return welcome && this.#parts.isServing() ? undefined : this.#breakInbound(inbound);
    }
    const id = question[4];
    const server = welcome && this.#servers.get(method);
    if (!server) return inbound.link.send(['refusal', id] satisfies Answer);
    const reply = (result: unknown): void => {
      if (!inbound.calls.delete(id)) return;
      inbound.link.send(['reply', id, this.#reading(), result] satisfies Answer);
    };
    const call = { from, reply, onAbandoned: undefined };
    inbound.calls.set(id, call);
    server(body as never, call);
  }

  #breakInbound(inbound: Inbound): void {
    if (!this.#inbound.delete(inbound)) return;
    inbound.link.close();
    const calls = [...inbound.calls.values()];
    inbound.calls.clear();
    for (const call of calls) call.onAbandoned?.();
    if (inbound.greeting) this.#announceBreak(inbound.greeting.from.node, 'from');
  }
}
