/** A real process with a small heap, which any of these clients could fill. */
import { serialize } from 'pg-protocol';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { RawClient } from '../protocol/raw-client.ts';
import { connect, databaseUrl, failure, scalar } from '../support/clients.ts';
import { spawnLatchkey, type LatchkeyProcess } from '../support/latchkey-process.ts';

let server: LatchkeyProcess;
beforeAll(async () => {
  server = await spawnLatchkey({ nodeArgs: ['--max-old-space-size=96'] });
});
afterAll(() => server.close());

async function open() {
  const client = await connect(databaseUrl(server));
  onTestFinished(() => client.end());
  return client;
}

async function expectOthersToCarryOn(): Promise<void> {
  const text = 'SELECT count(DISTINCT g) FROM generate_series(1, 5000) g';
  expect(await scalar(await open(), text)).toBe('5000');
}

const wide = "repeat('x', 2000000) || g";
const endless = 'generate_series(1, 1000000000) g';

test.each([
  ['long strings', `SELECT array_agg(${wide}) FROM ${endless}`],
  ['arrays', `SELECT array_agg(ROW(array_fill(g, '{200000}'))) FROM ${endless}`],
  ['JSON', `SELECT array_agg(('[' || repeat('{},', 50000) || g || ']')::jsonb) FROM ${endless}`],
  [
    'a window',
    `SELECT array_agg(s) FROM (SELECT string_agg(md5(g::text), '') OVER (ORDER BY g) s FROM generate_series(1, 20000) g) w`,
  ],
  [
    'doubling',
    `WITH RECURSIVE r(s) AS (SELECT 'é€' UNION ALL SELECT s || s FROM r) SELECT max(s) FROM r`,
  ],
  ['characters', `SELECT initcap(repeat('a€', 4000000))`],
  ['replacements', `SELECT replace(repeat('a', 10000000), 'a', repeat('€', 26))`],
  ['matches', `SELECT regexp_count(repeat('a', 9000000), 'a')`],
  ['an array literal', `SELECT ('{' || repeat('1.5,', 2500000) || '1}')::numeric[]`],
  ['one array', `SELECT array_fill(1, '{12000000}')`],
  ['advisory locks', `SELECT count(pg_advisory_lock(g)) FROM ${endless}`],
  ['settings', `SELECT count(set_config('a.b' || g, ${wide}, false)) FROM ${endless}`],
])('a statement that fills the heap with %s fails alone', async (_, text) => {
  const client = await open();
  expect((await failure(client.query(text))).code).toBe('53200');
  await expectOthersToCarryOn();
  expect(await scalar(client, 'SELECT 1')).toBe(1);
});

test.each([
  ['prepared statements', (n) => `PREPARE p${n} AS SELECT ${n}`, 'DEALLOCATE ALL'],
  [
    'cursors',
    (n) => `DECLARE c${n} CURSOR WITH HOLD FOR SELECT generate_series(1, 1000)`,
    'CLOSE ALL',
  ],
])('a session may keep only so many %s', async (_, statement, release) => {
  const client = await open();
  async function hoard() {
    for (let n = 0; ; n += 50) {
      await client.query(Array.from({ length: 50 }, (_slot, i) => statement(n + i)).join(';'));
    }
  }
  expect(await failure(hoard())).toMatchObject({
    code: '53200',
    detail: expect.stringContaining('A session'),
  });
  await expectOthersToCarryOn();
  await client.query(release);
  await client.query(statement(0));
});

test('wide rows stream, and cached plans keep none of them', async () => {
  const client = await open();
  const rows = `SELECT ${wide} AS s FROM generate_series(1, 60) g OFFSET 0`;
  expect(await scalar(client, `SELECT count(s) FROM (${rows}) r`)).toBe('60');
  for (let n = 0; n < 50; n++) {
    await client.query(`SELECT octet_length(${wide}) AS a${n} FROM generate_series(1, 1) g`);
  }
});

test('a client that never reads its wide rows holds one of them', async () => {
  const client = await RawClient.open(databaseUrl(server));
  client.send(serialize.query(`SELECT repeat('x', 8000000) FROM ${endless}`));
  expect(await client.next()).toContain('rowDescription');
  await expectOthersToCarryOn();
  const state = `SELECT state FROM pg_stat_activity WHERE pid = ${client.processId}`;
  expect(await scalar(await open(), state)).toBe('active');
});

test('large values count, although they lie outside the heap', async () => {
  const text = `SELECT array_agg(encode(repeat('x', 4000000 + g)::bytea, 'hex')) FROM generate_series(1, 200) g`;
  const client = await open();
  expect(await failure(client.query(text))).toMatchObject({
    code: '53200',
    detail: expect.stringContaining('large values'),
  });
  await expectOthersToCarryOn();
});

test('writes that fill both memtables leave room for the statement that makes them', async () => {
  const client = await open();
  await client.query(`CREATE TABLE page (id int PRIMARY KEY, rank int, body text);
    CREATE INDEX ON page (rank)`);
  await client.query(`INSERT INTO page
    SELECT g, g, repeat(md5(g::text), 30) FROM generate_series(1, 60000) g`);
  await client.query('UPDATE page SET rank = -1');
  expect(await scalar(client, 'SELECT count(body) FROM page WHERE rank < 0')).toBe('60000');
});
