import { expect, onTestFinished, test } from 'vitest';
import { start, StartupError } from '../../server/library.ts';
import { failure, rows, withClient } from '../support/clients.ts';
import { temporaryDirectory } from '../support/suites.ts';

async function started(options = { ephemeral: true }) {
  const db = await start(options);
  onTestFinished(() => db.close());
  return db;
}

const query = (db, text) => withClient(db.url, (client) => rows(client, text));

test('servers in one process are apart, and each needs its password', async () => {
  const [one, other] = await Promise.all([started(), started()]);
  await query(one, 'CREATE TABLE t ()');
  expect((await failure(query(other, 'TABLE t'))).code).toBe('42P01');
  const guessed = Object.assign(new URL(one.url), { password: 'guess' });
  expect((await failure(query({ url: guessed.href }, 'SELECT'))).code).toBe('28P01');
});

test('a fork starts as a copy and then goes its own way', async () => {
  const db = await started();
  await query(db, 'CREATE TABLE t (id serial PRIMARY KEY)');
  await query(db, 'INSERT INTO t DEFAULT VALUES');
  const [first, second] = await Promise.all([db.fork(), db.fork()]);
  await query(first, 'INSERT INTO t DEFAULT VALUES');
  const grandchild = await first.fork();
  await first.close();
  expect(await query(grandchild, 'TABLE t')).toEqual([[1], [2]]);
  expect([await query(db, 'TABLE t'), await query(second, 'TABLE t')]).toEqual([[[1]], [[1]]]);
  expect((await failure(query(first, 'SELECT'))).code).toBe('3D000');
  await db.close();
  await second.close();
});

test('a data directory outlives its server, and admits one at a time', async () => {
  const dataDirectory = temporaryDirectory();
  const db = await started({ dataDirectory });
  await query(db, 'CREATE TABLE t AS SELECT 7 AS n');
  await expect(start({ dataDirectory })).rejects.toThrow(StartupError);
  await db.close();
  expect(await query(await started({ dataDirectory }), 'TABLE t')).toEqual([[7]]);
});
