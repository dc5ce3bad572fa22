/** Connections to any server that the tests and benchmarks start, Latchkey or PostgreSQL. */
import { randomBytes } from 'node:crypto';
import pg from 'pg';

/** Listens on loopback and trusts the user `postgres`. */
export interface RunningServer {
  readonly port: number;
  close(): Promise<void>;
}

export function databaseUrl(server: { readonly port: number }, database = 'postgres'): string {
  return `postgres://postgres@127.0.0.1:${server.port}/${database}?sslmode=disable`;
}

export async function connect(url: string): Promise<pg.Client> {
  const client = new pg.Client(url);
  // A lost connection also rejects the running or next query, which is where callers see it.
  client.on('error', () => {});
  await client.connect();
  return client;
}

export async function withClient<T>(
  url: string,
  use: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const client = await connect(url);
  try {
    return await use(client);
  } finally {
    await client.end();
  }
}

/** Creates an empty database and returns its URL. */
export async function createDatabase(server: { readonly port: number }): Promise<string> {
  const name = `test_${randomBytes(6).toString('hex')}`;
  await withClient(databaseUrl(server), (client) => client.query(`CREATE DATABASE ${name}`));
  return databaseUrl(server, name);
}

/** The result's rows, each as an array. */
export async function rows(
  client: pg.Client,
  text: string,
  values?: unknown[],
): Promise<unknown[][]> {
  return (await client.query({ text, values, rowMode: 'array' })).rows;
}

/** The first column of the first row. */
export async function scalar(
  client: pg.Client,
  text: string,
  values?: unknown[],
): Promise<unknown> {
  return (await rows(client, text, values))[0]?.[0];
}

/** The error of a query that must fail. */
export function failure(query: Promise<unknown>): Promise<pg.DatabaseError> {
  return query.then(
    () => Promise.reject(new Error('the query succeeded, but should have failed')),
    (error: pg.DatabaseError) => error,
  );
}

export async function backendPid(client: pg.Client): Promise<number> {
  return Number(await scalar(client, 'SELECT pg_backend_pid()'));
}
