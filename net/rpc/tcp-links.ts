/** Links between nodes over TCP, or TLS, with both ends authenticated by the cluster's secret. */
import { once } from 'node:events';
import { connect, createServer, isIP, isIPv6, type AddressInfo, type Socket } from 'node:net';
import {
  connect as connectTls,
  createSecureContext,
  TLSSocket,
  type SecureContext,
} from 'node:tls';
import type { Link, LinkListener, Links } from '../../txn/cluster/links.ts';
import { acceptHandshake, dialHandshake } from './handshake.ts';
import { SocketLink, type LinkLimits } from './socket-link.ts';

export interface PeerListenerOptions {
  readonly host: string;
  /** Zero picks a free one. */
  readonly port: number;
  /** `host` or `host:port`, where that is not what the others must dial. */
  readonly advertise?: string;
  readonly secret: string;
  /** PEM. The certificate must name the advertised host. Without `ca` the system's are trusted. */
  readonly tls?: { readonly ca?: Buffer; readonly cert: Buffer; readonly key: Buffer };
  readonly log: { warn(message: string): void };
  readonly limits?: Partial<LinkLimits>;
}

export interface PeerListener extends Links {
  readonly port: number;
  close(): Promise<void>;
}

const defaultLimits: LinkLimits = {
  frameBytesMax: 256 * 2 ** 20,
  queuedBytesMax: 512 * 2 ** 20,
  earlyMessagesMax: 65_536,
};
const handshakeTimeoutMs = 5000;
const handshakesMax = 256;
const warningIntervalMs = 10_000;

export async function listenForPeers(options: PeerListenerOptions): Promise<PeerListener> {
  const links = new TcpLinks(options);
  await links.listen();
  return links;
}

class TcpLinks implements PeerListener {
  readonly #options: PeerListenerOptions;
  readonly #limits: LinkLimits;
  readonly #secureContext: SecureContext | undefined;
  readonly #server = createServer({ noDelay: true }, (socket) => this.#onConnection(socket));
  readonly #sockets = new Set<Socket>();
  /** Oldest first. */
  readonly #strangers = new Set<Socket>();
  #onLink: ((link: Link) => LinkListener) | undefined;
  #warnedAtMs = -Infinity;
  #port = 0;

  constructor(options: PeerListenerOptions) {
    this.#options = options;
    this.#limits = { ...defaultLimits, ...options.limits };
    this.#secureContext = options.tls && createSecureContext(options.tls);
  }

  get port(): number {
    return this.#port;
  }

  get address(): string {
    const name = this.#options.advertise ?? this.#options.host;
    if (isIPv6(name)) return `[${name}]:${this.#port}`;
    return /:\d+$/.test(name) ? name : `${name}:${this.#port}`;
  }

  async listen(): Promise<void> {
    await once(this.#server.listen(this.#options.port, this.#options.host), 'listening');
    this.#port = (this.#server.address() as AddressInfo).port;
    this.#server.on('error', (error) => this.#warn(`could not accept a peer: ${error.message}`));
  }

  connect(address: string, listener: LinkListener): Link {
    const colon = address.lastIndexOf(':');
    const host = address.slice(0, colon).replace(/^\[|\]$/g, '');
    const target = { host, port: Number(address.slice(colon + 1)) };
    const secureContext = this.#secureContext;
    const socket = secureContext
      ? connectTls({ ...target, secureContext, servername: isIP(host) ? undefined : host })
      : connect(target);
    const link = new SocketLink(socket.setNoDelay(), this.#limits);
    link.start(listener, this.#shakeHands(socket, dialHandshake));
    return link;
  }

  accept(onLink: (link: Link) => LinkListener): void {
    this.#onLink = onLink;
  }

  async close(): Promise<void> {
    this.#onLink = undefined;
    for (const socket of this.#sockets) socket.destroy();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #onConnection(raw: Socket): void {
    const secureContext = this.#secureContext;
    const socket = secureContext ? new TLSSocket(raw, { isServer: true, secureContext }) : raw;
    const origin = raw.remoteAddress;
    // Idle connections must not keep a member out, so the oldest makes room.
    this.#strangers.add(socket);
    if (this.#strangers.size > handshakesMax) this.#strangers.values().next().value?.destroy();
    void this.#shakeHands(socket, acceptHandshake)
      .finally(() => this.#strangers.delete(socket))
      .then(
        () => {
          if (!this.#onLink || socket.destroyed) return void socket.destroy();
          const link = new SocketLink(socket, this.#limits);
          link.start(this.#onLink(link), Promise.resolve());
        },
        (error: Error) => {
          socket.destroy();
          if (this.#onLink) this.#warn(`turned away a connection from ${origin}: ${error.message}`);
        },
      );
  }

  async #shakeHands(socket: Socket, handshake: typeof dialHandshake): Promise<void> {
    this.#sockets.add(socket);
    // Whoever is reading finds the error in `socket.errored`.
    socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket));
    const giveUp = (): void => void socket.destroy(new Error('the handshake timed out'));
    const timer = setTimeout(giveUp, handshakeTimeoutMs);
    try {
      await handshake(socket, this.#options.secret);
    } finally {
      clearTimeout(timer);
    }
  }

  #warn(message: string): void {
    if (performance.now() - this.#warnedAtMs < warningIntervalMs) return;
    this.#warnedAtMs = performance.now();
    this.#options.log.warn(message);
  }
}
