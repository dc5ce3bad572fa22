import { expect, test } from 'vitest';
import {
  backendPid,
  connect,
  databaseUrl,
  failure,
  rows,
  scalar,
  withClient,
} from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';
import { waitUntil, waitUntilBlocked } from '../support/wait.ts';

const server = useLatchkey();

test.each([
  ['CREATE TABLE t (id serial PRIMARY KEY)', 'COMMIT', '42P07'],
  ['CREATE TABLE t (id serial PRIMARY KEY)', 'ROLLBACK', 'done'],
  ['CREATE TABLE IF NOT EXISTS t (id serial PRIMARY KEY)', 'COMMIT', 'done'],
  ['CREATE SCHEMA s', 'COMMIT', '42P06'],
  ['CREATE SCHEMA IF NOT EXISTS s', 'COMMIT', 'done'],
])('the second %s waits for the %s of the first: %s', async (statement, end, outcome) => {
  const database = await server.database();
  const [first, second] = [await database.connect(), await database.connect()];
  const pid = await backendPid(second);
  await first.query(`BEGIN; ${statement}`);
  const waiting = second.query(statement).then(
    () => 'done',
    (error) => error.code,
  );
  await waitUntilBlocked(first, pid);
  await first.query(end);
  expect(await waiting).toBe(outcome);
});

test('two open transactions get different default names without waiting', async () => {
  const database = await server.database();
  const [first, second] = [await database.connect(), await database.connect()];
  await first.query('CREATE TABLE t (a int)');
  await first.query('BEGIN; CREATE INDEX ON t (a)');
  await second.query('CREATE INDEX ON t (a)');
  await first.query('COMMIT');
  const names = await rows(first, `SELECT to_regclass('t_a_idx'), to_regclass('t_a_idx1')`);
  expect(names).toEqual([['t_a_idx', 't_a_idx1']]);
});

test('concurrent sessions draw every value of a sequence once', async () => {
  const database = await server.database();
  const clients = await Promise.all([1, 2, 3, 4].map(() => database.connect()));
  await clients[0].query('CREATE SEQUENCE s');
  const draw = `SELECT nextval('s')::int FROM generate_series(1, 5000)`;
  const values = (await Promise.all(clients.map((client) => rows(client, draw)))).flat(2);
  expect(new Set(values).size).toBe(20_000);
  expect(await scalar(clients[0], `SELECT nextval('s')::int`)).toBe(20_001);
});

test('DROP DATABASE waits for a leaving session and turns away a new one', async () => {
  const [admin, rival] = [await server.client(), await server.client()];
  await admin.query(`CREATE DATABASE leaving TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'`);
  const user = await connect(databaseUrl(server, 'leaving'));
  await user.query('CREATE TABLE t AS SELECT 1 AS n');
  expect((await failure(user.query('DROP DATABASE leaving'))).code).toBe('55006');

  // Once one of the two waits for the other's lock, that one is waiting for the session.
  const drops = Promise.allSettled([admin, rival].map((one) => one.query('DROP DATABASE leaving')));
  await waitUntil('a DROP waits', () =>
    scalar(user, 'SELECT true FROM pg_locks WHERE NOT granted'),
  );
  const latecomer = failure(connect(databaseUrl(server, 'leaving')));
  await user.end();
  const outcomes = (await drops).map((drop) => ('reason' in drop ? drop.reason.code : 'dropped'));
  expect(outcomes.sort()).toEqual(['3D000', 'dropped']);
  expect((await latecomer).code).toBe('3D000');

  await admin.query('CREATE DATABASE leaving');
  await admin.query('ALTER DATABASE leaving RENAME TO renamed');
  await withClient(databaseUrl(server, 'renamed'), async (client) => {
    expect(await scalar(client, `SELECT to_regclass('t')`)).toBeNull();
  });
});

test('DROP DATABASE refuses while a session stays, unless forced', async () => {
  const admin = await server.client();
  await admin.query('CREATE DATABASE busy');
  const user = await connect(databaseUrl(server, 'busy'));
  await user.query('BEGIN; CREATE TABLE t (n int)');
  expect(await failure(admin.query('DROP DATABASE busy'))).toMatchObject({
    code: '55006',
    detail: 'There is 1 other session using the database.',
  });
  const sleeping = failure(user.query('SELECT pg_sleep(60)'));
  await admin.query('DROP DATABASE busy WITH (FORCE)');
  expect((await sleeping).code).toBe('57P01');
});

test('sessions have temporary tables of their own, which go when they disconnect', async () => {
  const database = await server.database();
  const [first, second] = [await connect(database.url), await database.connect()];
  await first.query('CREATE TABLE t AS SELECT 0 AS n; CREATE TYPE state AS ENUM ()');
  expect(await scalar(second, 'SELECT n FROM t')).toBe(0);
  await first.query('CREATE TEMP TABLE t AS SELECT 1 AS n, NULL::state AS s');
  expect(await scalar(first, 'SELECT n FROM t')).toBe(1);
  expect(await scalar(second, 'SELECT n FROM t')).toBe(0);
  await second.query('CREATE TEMP TABLE t AS SELECT 2 AS n');
  expect(await scalar(second, 'SELECT n FROM t')).toBe(2);
  expect(await scalar(first, 'SELECT n FROM t')).toBe(1);

  const oid = await scalar(first, `SELECT 't'::regclass::oid`);
  const name = await scalar(second, 'SELECT $1::oid::regclass', [oid]);
  expect((await failure(second.query(`SELECT * FROM ${name}`))).code).toBe('42P01');
  await first.end();
  await waitUntil('the table is gone', () =>
    scalar(second, `SELECT ${oid}::regclass::text = '${oid}'`),
  );
  await second.query('DROP TYPE state');
  expect(await scalar(second, 'SELECT n FROM t')).toBe(2);
});

test.each([
  ['CREATE TABLE t (s state)', 'DROP TYPE state', '2BP01'],
  ['DROP TYPE state', 'CREATE TABLE t (s state)', '42704'],
  [`CREATE TABLE t (n int DEFAULT nextval('s'))`, 'DROP SEQUENCE s', '2BP01'],
  ['CREATE VIEW v AS SELECT n FROM base', 'ALTER TABLE base DROP n', '2BP01'],
  ['DROP TABLE base', 'CREATE VIEW v AS SELECT n FROM base', '42P01'],
])('nothing is left dangling when %s commits ahead of %s', async (earlier, later, code) => {
  const database = await server.database();
  const [first, second] = [await database.connect(), await database.connect()];
  const pid = await backendPid(second);
  await first.query('CREATE TYPE state AS ENUM (); CREATE SEQUENCE s; CREATE TABLE base (n int)');
  await first.query(`BEGIN; ${earlier}`);
  const waiting = failure(second.query(later));
  await waitUntilBlocked(first, pid);
  await first.query('COMMIT');
  expect((await waiting).code).toBe(code);
});
