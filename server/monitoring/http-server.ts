/** The HTTP port: a health check for anyone, and metrics and the status page for superusers. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { createServer as createTcpServer, type AddressInfo, type Socket } from 'node:net';
import type { SqlServer } from '../../sql/session/sql-server.ts';
import type { ConnectionContext } from '../connection.ts';
import { describeFault } from '../faults.ts';
import { History } from './history.ts';
import { HttpLogin, type Verdict } from './http-login.ts';
import { Metrics } from './metrics.ts';
import { readPageFiles, type Content } from './page-files.ts';
import { readStatus } from './status.ts';

const connectionsMax = 1000;
/** Also how long a connection may be silent. */
const requestTimeoutMs = 10_000;

const commonHeaders = {
  'cache-control': 'no-store',
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map(
      (directive) => `${directive} 'none'`,
    ),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

interface Reply extends Content {
  readonly status?: number;
  readonly headers?: OutgoingHttpHeaders;
}

function plain(status: number, text: string, headers?: OutgoingHttpHeaders): Reply {
  return { status, type: 'text/plain; charset=utf-8', body: `${text}\n`, headers };
}

const notServing = plain(503, 'This node is not serving.');

const refusals: Record<Exclude<Verdict, 'admitted'>, Reply> = {
  refused: plain(401, 'Log in as a superuser.', {
    'www-authenticate': 'Basic realm="Latchkey", charset="UTF-8"',
  }),
  busy: plain(429, 'Too many logins at once.', { 'retry-after': '1' }),
  foreign: plain(403, 'Under trust authentication, use localhost or an IP address.'),
};

export interface HttpServer {
  readonly port: number;
  close(): Promise<void>;
}

export async function listenForHttp(
  address: string,
  port: number,
  context: ConnectionContext,
): Promise<HttpServer> {
  const files = readPageFiles();
  const login = new HttpLogin(context);
  const metrics = new Metrics(context);
  const startedMs = performance.now();

  async function route(path: string, sql: SqlServer): Promise<Reply> {
    if (path === '/metrics') {
      return { type: metrics.registry.contentType, body: await metrics.registry.metrics() };
    }
    if (path !== '/status.json') return files.get(path) ?? plain(404, 'Not found.');
    const uptimeMs = performance.now() - startedMs;
    const status = await readStatus(sql, context.contention, history.samples, uptimeMs);
    return { type: 'application/json', body: JSON.stringify(status) };
  }

  async function answer(request: IncomingMessage): Promise<Reply> {
    if (request.method !== 'GET' && request.method !== 'HEAD') {
      return plain(405, 'Only GET and HEAD are allowed.', { allow: 'GET, HEAD' });
    }
    const [path] = (request.url ?? '').split('?', 1);
    const { sql } = context;
    if (!sql) return notServing;
    if (path === '/health') {
      const serving = sql.coordinator.cluster?.mesh.membership.isServing() ?? true;
      return serving ? plain(200, 'ok') : notServing;
    }
    const verdict = await login.check(request, sql);
    return verdict === 'admitted' ? route(path, sql) : refusals[verdict];
  }

  const http = createServer(async (request, response) => {
    deadlines.get(request.socket)?.refresh();
    const reply = await answer(request).catch((error: unknown) => {
      context.logger.error({ fault: describeFault(error) }, 'internal error');
      return plain(500, 'Internal error.');
    });
    const headers = { ...commonHeaders, ...reply.headers, 'content-type': reply.type };
    response.writeHead(reply.status ?? 200, headers).end(reply.body);
  });

  // Sockets are accepted here, so that both ports use the one certificate that can be reloaded.
  const deadlines = new Map<Socket, NodeJS.Timeout>();
  const tcp = createTcpServer({ noDelay: true, allowHalfOpen: true }, (accepted) => {
    const socket = context.certificate?.secure(accepted.on('error', () => {})) ?? accepted;
    deadlines.set(
      socket,
      setTimeout(() => socket.destroy(), requestTimeoutMs),
    );
    socket.once('close', () => {
      clearTimeout(deadlines.get(socket));
      deadlines.delete(socket);
    });
    http.emit('connection', socket);
  });
  tcp.maxConnections = connectionsMax;
  await once(tcp.listen({ host: address, port }), 'listening');
  tcp.on('error', (err) => context.logger.error({ err }, 'could not accept a connection'));

  const history = new History(() => context.sql);
  context.observer = {
    observeRequest(durationMs): void {
      metrics.durations.observe(durationMs / 1000);
      history.observeRequest(durationMs);
    },
    observeError: (sqlstate) => metrics.errors.inc({ sqlstate }),
  };
  return {
    port: (tcp.address() as AddressInfo).port,
    async close(): Promise<void> {
      history.close();
      for (const socket of deadlines.keys()) socket.destroy();
      await new Promise((resolve) => tcp.close(resolve));
    },
  };
}
