import { afterAll, beforeAll, describe } from 'vitest';
import { createDatabase, databaseUrl, type RunningServer } from '../support/clients.ts';
import { startLatchkey } from '../support/latchkey.ts';
import { startPostgres } from '../support/postgres.ts';
import { describeWith } from '../support/suites.ts';

export interface Target {
  port: number;
  /** The default database, for tests that create nothing. */
  url: string;
  emptyDatabase(): Promise<string>;
}

/** Defines the same tests for Latchkey and for PostgreSQL, which vouches for their expectations. */
export function describeBoth(define: (target: Target) => void): void {
  const against = (start: () => Promise<RunningServer>) => (): void => {
    let server: RunningServer;
    const target = { port: 0, url: '', emptyDatabase: () => createDatabase(server) };
    beforeAll(async () => {
      server = await start();
      Object.assign(target, { port: server.port, url: databaseUrl(server) });
    });
    afterAll(() => server?.close());
    define(target);
  };
  describe('Latchkey', against(startLatchkey));
  describeWith(
    ['initdb', 'postgres'],
    'PostgreSQL',
    against(() => startPostgres({ fsync: 'off' })),
  );
}
