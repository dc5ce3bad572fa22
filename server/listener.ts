import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { SqlError } from '../sql/errors.ts';
import type { SqlServer } from '../sql/session/sql-server.ts';
import { Cancellations } from './cancellations.ts';
import { Connection, type ConnectionContext } from './connection.ts';
import { ContentionMonitor } from './monitoring/contention.ts';
import { ClientSocket } from './sockets/client-socket.ts';

/** Thousands of clients may connect in the same instant. The system lowers this to its own limit. */
const backlog = 16_384;
/** Room beyond the sessions for logins and cancel requests. */
const spareSockets = 1000;
/** A peer that vanishes without a word must not hold its locks for ever. */
const keepAliveInitialDelay = 60_000;

export interface Listener {
  readonly port: number;
  readonly context: ConnectionContext;
  /** Until this is called, logins are refused with 57P03. */
  serve(sql: SqlServer): void;
  /** Refuses logins again, ends every connection and waits for its session to close. */
  withdraw(reason: SqlError): Promise<void>;
  close(): Promise<void>;
}

export type ListenerOptions = Omit<ConnectionContext, 'sql' | 'cancellations' | 'contention'>;

export const shuttingDown = new SqlError(
  '57P01',
  'terminating connection due to administrator command',
);

export async function listen(
  address: string,
  port: number,
  options: ListenerOptions,
): Promise<Listener> {
  const cancellations = new Cancellations();
  const context: ConnectionContext = {
    ...options,
    cancellations,
    contention: new ContentionMonitor(),
    sql: undefined,
  };
  const connections = new Set<Connection>();
  const tcp = { noDelay: true, pauseOnConnect: true, keepAlive: true, keepAliveInitialDelay };
  const server = createServer(tcp, (socket) => {
    const connection = new Connection(new ClientSocket(socket), context);
    connections.add(connection);
    void connection.closed.then(() => connections.delete(connection));
  });
  server.maxConnections = context.connectionsMax + spareSockets;
  await once(server.listen({ host: address, port, backlog }), 'listening');
  server.on('error', (err) => context.logger.error({ err }, 'could not accept a connection'));

  function serve(sql: SqlServer | undefined): void {
    context.sql = sql;
    cancellations.forwardThrough(sql?.coordinator.cluster?.mesh);
    if (sql) context.contention.answerPeers(sql);
  }
  async function withdraw(reason: SqlError): Promise<void> {
    serve(undefined);
    for (const connection of connections) connection.terminate(reason);
    await Promise.all([...connections].map(({ closed }) => closed));
  }
  return {
    port: (server.address() as AddressInfo).port,
    context,
    serve,
    withdraw,
    async close(): Promise<void> {
      await Promise.all([new Promise((resolve) => server.close(resolve)), withdraw(shuttingDown)]);
    },
  };
}
