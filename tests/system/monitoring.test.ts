import { expect, test } from 'vitest';
import { backendPid, failure, rows, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';
import { waitUntil, waitUntilBlocked } from '../support/wait.ts';

const server = useLatchkey();

async function sessions(count) {
  const database = await server.database();
  const clients = await Promise.all(Array.from({ length: count }, () => database.connect()));
  await clients[0]
    .query(`CREATE TABLE seats (hall text, n int, taken boolean, PRIMARY KEY (hall, n));
    INSERT INTO seats VALUES ('east', 1), ('east', 2)`);
  return { clients, pids: await Promise.all(clients.map(backendPid)) };
}

const activity = (client, pid) =>
  rows(client, 'SELECT state, wait_event_type, query FROM pg_stat_activity WHERE pid = $1', [pid]);

test('the views show a queue on a row, in order', async () => {
  const { clients, pids } = await sessions(4);
  const [holder, first, second, observer] = clients;
  const update = 'UPDATE seats SET taken = true WHERE n = 2';
  await holder.query('BEGIN');
  await holder.query('SELECT FROM seats FOR SHARE');
  const updated = first.query(update);
  await waitUntilBlocked(observer, pids[1]);
  const deleted = second.query('DELETE FROM seats WHERE n = 2');
  await waitUntilBlocked(observer, pids[2]);

  const row = ['row', 'seats', '(hall, n)=(east, 2)'];
  const queue = `SELECT kind, table_name, key, position, pid, mode, granted
    FROM latchkey.lock_queues ORDER BY position`;
  expect(await rows(observer, queue)).toEqual([
    [...row, 0, pids[0], 'FOR SHARE', true],
    [...row, 1, pids[1], 'FOR NO KEY UPDATE', false],
    [...row, 2, pids[2], 'FOR UPDATE', false],
  ]);
  const locks = `SELECT locktype, mode, granted FROM pg_locks
    WHERE pid = $1 AND relation = 'seats'::regclass ORDER BY 1`;
  expect(await rows(observer, locks, [pids[1]])).toEqual([
    ['relation', 'RowExclusiveLock', true],
    ['tuple', 'ExclusiveLock', false],
  ]);
  expect(await scalar(observer, 'SELECT pg_blocking_pids($1)', [pids[1]])).toEqual([pids[0]]);
  expect(await activity(observer, pids[0])).toEqual([
    ['idle in transaction', 'Client', 'SELECT FROM seats FOR SHARE'],
  ]);
  expect(await activity(observer, pids[1])).toEqual([['active', 'Lock', update]]);

  await holder.query('COMMIT');
  await Promise.all([updated, deleted]);
  expect(await rows(observer, queue)).toEqual([]);
  expect(await rows(observer, locks, [pids[1]])).toEqual([]);
});

test('pg_cancel_backend ends a sleep and leaves the session usable', async () => {
  const { clients, pids } = await sessions(2);
  const [sleeper, observer] = clients;
  const sleep = failure(sleeper.query('SELECT pg_sleep(1e9)'));
  await waitUntil('it sleeps', async () => (await activity(observer, pids[0]))[0][1] === 'Timeout');
  expect(await scalar(observer, 'SELECT pg_cancel_backend($1)', [pids[0]])).toBe(true);
  expect((await sleep).code).toBe('57014');
  // A cancel that finds the session idle is forgotten.
  await observer.query('SELECT pg_cancel_backend($1)', [pids[0]]);
  expect(await scalar(sleeper, 'SELECT pg_sleep(0.002)')).toBe('');
});

test('pg_terminate_backend ends a waiter and a holder, and frees their locks', async () => {
  const { clients, pids } = await sessions(3);
  const [holder, waiter, observer] = clients;
  await holder.query('BEGIN; DELETE FROM seats; SELECT pg_advisory_lock(-7)');
  const wait = failure(waiter.query('SELECT pg_advisory_lock_shared(-7)'));
  await waitUntilBlocked(observer, pids[1]);
  expect(
    await rows(observer, 'SELECT kind, key FROM latchkey.lock_queues WHERE NOT granted'),
  ).toEqual([['advisory', '-7']]);
  for (const pid of [pids[1], pids[0]]) {
    expect(await scalar(observer, 'SELECT pg_terminate_backend($1, 30000)', [pid])).toBe(true);
    expect(await activity(observer, pid)).toEqual([]);
  }
  expect((await wait).code).toBe('57P01');
  expect(await scalar(observer, 'SELECT pg_try_advisory_lock(-7)')).toBe(true);
  expect(await rows(observer, 'SELECT FROM seats FOR UPDATE NOWAIT')).toHaveLength(2);
});

test('advisory locks belong to one database', async () => {
  const { clients } = await sessions(2);
  const attempt = 'SELECT pg_try_advisory_lock(42)';
  expect(await scalar(clients[0], attempt)).toBe(true);
  expect(await scalar(clients[1], attempt)).toBe(false);
  expect(await scalar(await server.client(), attempt)).toBe(true);
});

test('the counters follow waits and commits', async () => {
  const { clients, pids } = await sessions(2);
  const [holder, waiter] = clients;
  const total = async (view) =>
    Number(await scalar(holder, `SELECT sum(value) FROM latchkey.${view}_counters`));
  const [detector, log] = [await total('detector'), await total('log')];
  await holder.query('BEGIN; UPDATE seats SET taken = true');
  const deleted = waiter.query('DELETE FROM seats');
  await waitUntilBlocked(holder, pids[1]);
  await holder.query('COMMIT');
  await deleted;
  expect(await total('detector')).toBeGreaterThan(detector);
  expect(await total('log')).toBeGreaterThan(log);
  expect(await rows(holder, 'SELECT name FROM latchkey.resolver_counters')).not.toEqual([]);
});

test('VACUUM returns once a large transaction is resolved', async () => {
  const client = await server.client();
  await client.query('CREATE TABLE large (n int PRIMARY KEY)');
  await client.query('INSERT INTO large SELECT generate_series(1, 30000)');
  await client.query('VACUUM large');
  const backlog = `SELECT value FROM latchkey.resolver_counters WHERE name = 'unresolved_transactions'`;
  expect(await scalar(client, backlog)).toBe('0');
});
