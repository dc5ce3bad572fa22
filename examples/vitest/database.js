// A `test` whose `db` is a client of its own copy of the migrated database.
import { start } from 'latchkeydb';
import pg from 'pg';
import { test as base } from 'vitest';

const migration = `
  CREATE TABLE note (id serial PRIMARY KEY, body text NOT NULL);
  INSERT INTO note (body) VALUES ('welcome')`;

async function withClient(url, use) {
  const client = new pg.Client(url);
  await client.connect();
  await use(client).finally(() => client.end());
}

export const test = base.extend({
  migrated: [
    // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const server = await start({ ephemeral: true });
      await withClient(server.url, (client) => client.query(migration));
      await use(server);
      await server.close();
    },
    { scope: 'worker' },
  ],
  async db({ migrated }, use) {
    const copy = await migrated.fork();
    await withClient(copy.url, use);
    await copy.close();
  },
});
