import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { databaseUrl, rows, scalar, withClient } from '../support/clients.ts';
import { directoryBytes } from '../support/disk-use.ts';
import { spawnLatchkey } from '../support/latchkey-process.ts';
import { startLatchkey } from '../support/latchkey.ts';
import { temporaryDirectory } from '../support/suites.ts';
import { waitUntil } from '../support/wait.ts';

const nodeArgs = ['--import', new URL('small-budgets.js', import.meta.url).href];
const create = 'CREATE TABLE note (id int PRIMARY KEY, body text)';

async function start(options) {
  const server = await spawnLatchkey({ nodeArgs, ...options });
  onTestFinished(() => server.kill('SIGKILL'));
  return server;
}

const query = (server, text) => withClient(databaseUrl(server), (client) => rows(client, text));

/** Inserts rows from four clients until the server is gone. Gives the ids that it acknowledged. */
async function fill(server, bodyBytes) {
  const acknowledged = [];
  let next = 0;
  async function insertForEver(client) {
    for (;;) {
      const id = next++;
      await client.query(`INSERT INTO note VALUES (${id}, repeat('x', ${bodyBytes(id)}))`);
      acknowledged.push(id);
    }
  }
  const clients = Array.from({ length: 4 }, () => withClient(databaseUrl(server), insertForEver));
  await Promise.allSettled(clients);
  return acknowledged;
}

test.for([
  { file: 'the store', bodyBytes: (id) => (id * 7919) % 9000, report: /disk is full/ },
  { file: 'the log', bodyBytes: (id) => (id < 20 ? 10 : 2e6), report: /EFBIG/ },
])(
  'when $file cannot grow the node stops, and with room it has every acknowledged commit',
  async ({ bodyBytes, report }) => {
    const dataDirectory = temporaryDirectory();
    const cramped = await start({ dataDirectory, fileBytesMax: 1 << 20 });
    await query(cramped, create);
    const acknowledged = await fill(cramped, bodyBytes);
    expect(await cramped.exitCode).toBe(1);
    expect(cramped.output()).toMatch(report);
    expect(cramped.output()).toContain('this node cannot go on');

    const bytes = directoryBytes(dataDirectory);
    // The size of an empty store, so that has no room either.
    const stillFull = start({ dataDirectory, fileBytesMax: 3 << 12 });
    await expect(stillFull).rejects.toMatchObject({ exitCode: 1 });
    expect(directoryBytes(dataDirectory), 'a failed start takes no room').toBeLessThanOrEqual(
      bytes,
    );

    const roomy = await start({ dataDirectory });
    const stored = new Map(await query(roomy, 'SELECT id, length(body) FROM note'));
    expect(acknowledged.length).toBeGreaterThan(10);
    expect(acknowledged.filter((id) => stored.get(id) !== bodyBytes(id))).toEqual([]);
    await query(roomy, "INSERT INTO note VALUES (-1, 'more')");
  },
);

test('a read that meets a damaged page stops the node', async () => {
  const dataDirectory = temporaryDirectory();
  const writer = await startLatchkey({ dataDirectory });
  const insert = "INSERT INTO note SELECT i, 'note ' || i FROM generate_series(1, 4000) i";
  await query(writer, `${create}; ${insert}`);
  await writer.close();
  const path = join(dataDirectory, 'store.mdb');
  const bytes = readFileSync(path);
  for (let at = 0; (at = bytes.indexOf('note 2000', at)) >= 0;) {
    const page = at - (at % 4096);
    bytes.fill(0, page, page + 4096);
  }
  writeFileSync(path, bytes);

  const server = await start({ dataDirectory });
  await expect(query(server, 'SELECT * FROM note WHERE id = 2000')).rejects.toThrow(/terminated/);
  expect(await server.exitCode).toBe(1);
  expect(server.output()).toMatch(/"level":60.*(MDB_CORRUPTED|damaged)/);
});

test.for([
  { freed: 'deleted rows', empty: 'DELETE FROM note', clears: false },
  { freed: 'truncated tables', empty: 'TRUNCATE note', clears: true },
  { freed: 'dropped tables', empty: `DROP TABLE note; ${create}`, clears: true },
])('the space of $freed is used again', async ({ empty, clears }) => {
  const dataDirectory = temporaryDirectory();
  const budgets = { memtableBytes: 1 << 17, segmentBytes: 1 << 17, clearDelayMs: 1 };
  const server = await startLatchkey({ dataDirectory, budgets });
  onTestFinished(() => server.close());
  const [rounds, rowCount, rowBytes] = [16, 500, 1000];
  const cleared = "SELECT value::int FROM latchkey.resolver_counters WHERE name = 'spans_cleared'";
  await withClient(databaseUrl(server), async (client) => {
    await client.query(create);
    for (let round = 0; round < rounds; round++) {
      await client.query(`INSERT INTO note
        SELECT ${round * rowCount} + i, repeat('x', ${rowBytes}) FROM generate_series(1, ${rowCount}) i`);
      const before = await scalar(client, cleared);
      await client.query(empty);
      if (clears)
        await waitUntil('it is cleared', async () => (await scalar(client, cleared)) > before);
    }
  });
  await server.close();
  const written = rounds * rowCount * rowBytes;
  expect(statSync(join(dataDirectory, 'store.mdb')).size).toBeLessThan(written / 3);
  expect(directoryBytes(join(dataDirectory, 'log'))).toBeLessThan(written / 8);
});
