import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';

/**
 * Loopback proxies for all of one node's traffic with its peers and with etcd. While they are cut
 * nothing passes and nothing is refused, and what was sent meanwhile arrives afterwards.
 */
export class Cable {
  /** From the port that is meant to the proxy's. */
  readonly ports: Record<number, number> = {};
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();
  /** Set while it is cut. */
  #held: (() => void)[] | undefined;

  async lay(ports: readonly number[]): Promise<void> {
    for (const port of ports) {
      const server = createServer({ noDelay: true }, (near) => {
        const far = connect({ host: '127.0.0.1', port, noDelay: true });
        this.#forward(near, far);
        this.#forward(far, near);
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      this.#servers.push(server);
      this.ports[port] = (server.address() as AddressInfo).port;
    }
  }

  /** Code for the node, which makes it dial the proxies in place of the ports behind them. */
  get redirection(): string {
    return `import { Socket } from 'node:net';
      const { connect } = Socket.prototype;
      Socket.prototype.connect = function (...args) {
        const [options] = args.flat();
        options.port = ${JSON.stringify(this.ports)}[options.port] ?? options.port;
        return connect.apply(this, args);
      };`;
  }

  cut(): void {
    this.#held ??= [];
  }

  mend(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const deliver of held) deliver();
  }

  close(): void {
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #forward(from: Socket, to: Socket): void {
    const pass = (deliver: () => void): unknown => this.#held?.push(deliver) ?? deliver();
    this.#sockets.add(from);
    from.on('data', (chunk) => pass(() => to.write(chunk))).on('error', () => from.destroy());
    from.on('close', () => {
      this.#sockets.delete(from);
      pass(() => to.end());
    });
  }
}
