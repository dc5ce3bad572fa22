/** Latchkey inside the test's own process, run from source. */
import type pg from 'pg';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startServer } from '../../server/server.ts';
import { connect, createDatabase, type RunningServer } from './clients.ts';

type ServerOptions = Partial<Parameters<typeof startServer>[0]>;

/** Behaviour must not depend on where writes and locks are kept, so suites run with both. */
export const budgetVariants = [
  { name: 'default budgets', budgets: {} },
  {
    name: 'tiny budgets',
    // Every write becomes an intent, and data soon moves from memory to the backing store.
    budgets: {
      bufferKeys: 0,
      bufferBytes: 0,
      intentSpans: 2,
      resolveKeys: 2,
      memtableBytes: 1 << 14,
    },
  },
];

/** Ephemeral unless `dataDirectory` is given. */
export function startLatchkey(options: ServerOptions = {}): Promise<RunningServer> {
  const ephemeral = options.dataDirectory === undefined;
  return startServer({ ephemeral, host: '127.0.0.1', port: 0, auth: 'trust', ...options });
}

interface TestDatabase {
  readonly url: string;
  /** The client is closed when the test ends. */
  connect(): Promise<pg.Client>;
}

export interface SuiteServer {
  readonly port: number;
  /** An empty database. */
  database(): Promise<TestDatabase>;
  /** A client of an empty database. */
  client(): Promise<pg.Client>;
}

/** Runs one server for the enclosing file or `describe` block. */
export function useLatchkey(options: ServerOptions = {}): SuiteServer {
  let server: RunningServer;
  beforeAll(async () => {
    server = await startLatchkey(options);
  });
  afterAll(() => server?.close());

  async function database(): Promise<TestDatabase> {
    const url = await createDatabase(server);
    return { url, connect: () => connectForTest(url) };
  }
  return {
    get port() {
      return server.port;
    },
    database,
    client: async () => (await database()).connect(),
  };
}

async function connectForTest(url: string): Promise<pg.Client> {
  const client = await connect(url);
  onTestFinished(() => client.end());
  return client;
}
