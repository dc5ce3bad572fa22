/** Writes large enough to be inserted in batches, stored in packs, or sorted for an index. */
import { expect, test } from 'vitest';
import { failure, rows, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';
import { waitUntilBlocked } from '../support/wait.ts';

const server = useLatchkey();
const count = 12_000;
const insert = (id = 'i') => `INSERT INTO t SELECT ${id}, i FROM generate_series(1, ${count}) i`;
const totals = 'SELECT count(*)::int, sum(n)::int FROM t';
const sum = (count * (count + 1)) / 2;

async function clients() {
  const { connect } = await server.database();
  const client = await connect();
  await client.query('CREATE TABLE t (id int PRIMARY KEY, n int)');
  return [client, await connect()];
}

test.each([
  ['an earlier batch', 'CASE i WHEN 11000 THEN 6000 ELSE i END', 6000],
  ['the same batch', 'CASE i WHEN 11000 THEN 10999 ELSE i END', 10_999],
  ['keys out of order', 'CASE i WHEN 11000 THEN -10998 ELSE -i END', -10_998],
  ['a committed row', 'CASE i WHEN 11000 THEN 0 ELSE i END', 0],
])('a duplicate in %s is found', async (_, id, duplicate) => {
  const [client] = await clients();
  await client.query('INSERT INTO t VALUES (0, 0)');
  expect(await failure(client.query(insert(id)))).toMatchObject({
    code: '23505',
    detail: `Key (id)=(${duplicate}) already exists.`,
  });
  expect(await rows(client, 'TABLE t')).toEqual([[0, 0]]);
});

test.each([
  ['large', 'COMMIT', '23505'],
  ['large', 'ROLLBACK', undefined],
  ['small', 'COMMIT', '23505'],
  ['small', 'ROLLBACK', undefined],
])('an insert waits for a %s one that has its key, until %s', async (size, end, code) => {
  const [first, second] = await clients();
  const statements = [insert(), 'INSERT INTO t VALUES (11000, 0)'];
  if (size === 'small') statements.reverse();
  await first.query(`BEGIN; ${statements[0]}`);
  await second.query('INSERT INTO t VALUES (-1, 0)');
  const waiting = second.query(statements[1]).catch((error) => error);
  await waitUntilBlocked(first, second.processID);
  await first.query(end);
  expect((await waiting).code).toBe(code);
});

test('a transaction changes, undoes and reads its own large writes, unseen by others', async () => {
  const [client, other] = await clients();
  await client.query(`BEGIN; ${insert()}; UPDATE t SET n = n + 1; SAVEPOINT before`);
  await client.query(`DELETE FROM t WHERE id % 3 = 0; ${insert('i + 20000')}; ROLLBACK TO before`);
  await client.query('DELETE FROM t WHERE id = 9001');
  const expected = [[count - 1, sum + count - 9002]];
  expect(await rows(client, totals)).toEqual(expected);
  const downwards = 'SELECT id FROM t WHERE id < 9003 ORDER BY id DESC LIMIT 2';
  expect(await rows(client, downwards)).toEqual([[9002], [9000]]);
  expect(await rows(other, totals)).toEqual([[0, null]]);
  await client.query('COMMIT');
  expect(await rows(other, totals)).toEqual(expected);
  await other.query('VACUUM');
  expect(await rows(other, totals)).toEqual(expected);
});

test('large and small updates follow each other before any is resolved', async () => {
  const [client, other] = await clients();
  await client.query(insert());
  for (let round = 0; round < 3; round++) {
    await Promise.all([
      client.query('UPDATE t SET n = n + 1'),
      other.query('UPDATE t SET n = n + 1 WHERE id = 11111'),
    ]);
  }
  expect(await rows(other, totals)).toEqual([[count, sum + 3 * count + 3]]);
});

test('an index and a primary key are built from rows in any order', async () => {
  const client = await server.client();
  await client.query(`SET work_mem = '64kB'; CREATE TABLE u AS
    SELECT i * 7919 % 40009 AS id, repeat('x', i % 5) || i % 1000 AS word
    FROM generate_series(1, 40000) i`);
  const query = "SELECT id FROM u WHERE word = 'xx77' ORDER BY id";
  const expected = await rows(client, query);
  await client.query('ALTER TABLE u ADD PRIMARY KEY (id); CREATE INDEX ON u (word)');
  expect(String(await rows(client, `EXPLAIN ${query}`))).toContain('u_word_idx');
  expect(await rows(client, query)).toEqual(expected);
  expect(expected).toHaveLength(40);
  expect(await scalar(client, 'SELECT count(*)::int FROM u')).toBe(40_000);
  expect((await failure(client.query('CREATE UNIQUE INDEX ON u (word)'))).code).toBe('23505');
});

test.each([
  ['a table in use', 'COMMIT; BEGIN'],
  ['a table made in the same transaction', ''],
])('the indexes of %s keep up with large statements and their cascades', async (_, between) => {
  const client = await server.client();
  await client.query(`BEGIN;
    CREATE TABLE node (id int PRIMARY KEY, parent int REFERENCES node ON DELETE CASCADE
      ON UPDATE CASCADE, tag text);
    CREATE INDEX ON node (parent); CREATE INDEX ON node (tag); ${between}`);
  for (const statement of [
    'INSERT INTO node SELECT i, nullif(i / 2, 0), i * 7919 % 101 FROM generate_series(1, 5000) i',
    "UPDATE node SET tag = tag || 'x' WHERE id % 4 > 0",
    'UPDATE node SET id = id - 1',
    "DELETE FROM node WHERE id > 2000 AND tag LIKE '%x' OR id = 5",
  ]) {
    await client.query(statement);
    for (const [column, lowest] of Object.entries({ parent: '-1', tag: "''" })) {
      const from = `SELECT id, ${column} FROM node WHERE`;
      const order = `ORDER BY ${column}, id`;
      await client.query('SET enable_seqscan = off');
      const indexed = `${from} ${column} >= ${lowest} ${order}`;
      expect(String(await rows(client, `EXPLAIN ${indexed}`))).toContain(`node_${column}_idx`);
      const scanned = `${from} ${column} || '' IS NOT NULL ORDER BY id`;
      const byId = ([a], [b]) => a - b;
      expect((await rows(client, indexed)).toSorted(byId)).toEqual(await rows(client, scanned));
    }
  }
  await client.query('COMMIT');
});

test('a table whose only index is inverted gets all entries of a large insert', async () => {
  const client = await server.client();
  await client.query('CREATE TABLE v (id int PRIMARY KEY, tags int[])');
  await client.query('CREATE INDEX ON v USING gin (tags)');
  await client.query(`INSERT INTO v SELECT i, ARRAY[i % 100] FROM generate_series(1, ${count}) i`);
  const query = "SELECT count(*)::int FROM v WHERE tags @> '{7}'";
  expect(String(await rows(client, `EXPLAIN ${query}`))).toContain('v_tags_idx');
  expect(await scalar(client, query)).toBe(count / 100);
});
