import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { SqlError } from '../sql/errors.ts';
import { Connection, type ConnectionContext } from './connection.ts';

/** Thousands of clients may connect in the same instant. The system lowers this to its own limit. */
const backlog = 16_384;
/** Room beyond the sessions for logins and cancel requests. */
const spareSockets = 1000;
/** A peer that vanishes without a word must not hold its locks for ever. */
const keepAliveInitialDelay = 60_000;

export interface Listener {
  readonly port: number;
  /** Ends every connection and waits for its session to close. */
  close(): Promise<void>;
}

export async function listen(
  address: string,
  port: number,
  context: ConnectionContext,
): Promise<Listener> {
  const connections = new Set<Connection>();
  const options = { noDelay: true, allowHalfOpen: true, keepAlive: true, keepAliveInitialDelay };
  const server = createServer(options, (socket) => {
    const connection = new Connection(socket, context);
    connections.add(connection);
    void connection.closed.then(() => connections.delete(connection));
  });
  server.maxConnections = context.connectionsMax + spareSockets;
  await once(server.listen({ host: address, port, backlog }), 'listening');
  server.on('error', (err) => context.logger.error({ err }, 'could not accept a connection'));

  return {
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      const stopped = new Promise((resolve) => server.close(resolve));
      const error = new SqlError('57P01', 'terminating connection due to administrator command');
      for (const connection of connections) connection.terminate(error);
      await Promise.all([stopped, ...[...connections].map(({ closed }) => closed)]);
    },
  };
}
