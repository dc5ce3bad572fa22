import { once } from 'node:events';
import { connect } from 'node:net';
import { serialize } from 'pg-protocol';
import { describe, expect, test } from 'vitest';
import { backendPid, failure, rows, scalar } from '../support/clients.ts';
import { budgetVariants, useLatchkey } from '../support/latchkey.ts';
import { waitUntil, waitUntilBlocked } from '../support/wait.ts';

/** What one session holds, and a statement that must then wait. */
const waits = {
  'a locked row': [
    'SELECT FROM parent WHERE id = 1 FOR SHARE',
    'SELECT FROM parent WHERE id = 1 FOR UPDATE',
  ],
  'an updated row': ['UPDATE parent SET n = 1 WHERE id = 1', 'UPDATE parent SET n = 2'],
  'a unique key': ['INSERT INTO parent VALUES (3)', 'INSERT INTO parent VALUES (3)'],
  'an upsert': [
    'INSERT INTO parent VALUES (3)',
    'INSERT INTO parent VALUES (3) ON CONFLICT (id) DO UPDATE SET n = 2',
  ],
  'a foreign key': ['DELETE FROM parent WHERE id = 1', 'INSERT INTO child VALUES (1)'],
  'a table': ['LOCK TABLE parent', 'SELECT FROM parent'],
  'a schema change': ['SELECT FROM parent', 'TRUNCATE parent, child'],
  'an advisory lock': ['SELECT pg_advisory_xact_lock(1)', 'SELECT pg_advisory_xact_lock(1)'],
};

/** Each way to end a wait: a setting made before it, or an action taken during it. */
const endings = {
  lock_timeout: { setting: "lock_timeout = '5ms'", code: '55P03' },
  statement_timeout: { setting: "statement_timeout = '5ms'", code: '57014' },
  'a cancel request': { code: '57014', act: ({ waiter }) => sendCancelRequest(waiter) },
  pg_cancel_backend: {
    code: '57014',
    act: ({ observer, pid }) => observer.query('SELECT pg_cancel_backend($1)', [pid]),
  },
  pg_terminate_backend: {
    code: '57P01',
    disconnects: true,
    act: ({ observer, pid }) => observer.query('SELECT pg_terminate_backend($1)', [pid]),
  },
  'a dropped connection': {
    disconnects: true,
    act: ({ waiter }) => waiter.connection.stream.destroy(),
  },
};

async function sendCancelRequest({ port, processID, secretKey }) {
  const socket = connect(port, '127.0.0.1').resume();
  socket.end(serialize.cancel(processID, secretKey));
  await once(socket, 'close');
}

async function openSessions(server) {
  const database = await server.database();
  const [holder, waiter, observer] = await Promise.all([1, 2, 3].map(database.connect));
  await observer.query(`
    CREATE TABLE parent (id int PRIMARY KEY, n int);
    CREATE TABLE child (parent_id int REFERENCES parent);
    CREATE TABLE scratch (id int PRIMARY KEY);
    INSERT INTO parent VALUES (1, 0), (2, 0)`);
  return { database, holder, waiter, observer, pid: await backendPid(waiter) };
}

function locksOf(observer, pid) {
  return rows(observer, 'SELECT locktype, mode FROM pg_locks WHERE pid = $1', [pid]);
}

function waitUntilGone(observer, pid) {
  return waitUntil(`session ${pid} is gone`, () =>
    scalar(observer, 'SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = $1', [pid]),
  );
}

describe.for(budgetVariants)('with $name', ({ budgets }) => {
  const server = useLatchkey({ budgets });

  describe.for(Object.entries(waits))('a wait for %s', ([, [hold, wait]]) => {
    test.for(Object.keys(endings))('is ended by %s and leaves nothing behind', async (name) => {
      const { setting, act, code, disconnects } = endings[name];
      const sessions = await openSessions(server);
      const { holder, waiter, observer, pid } = sessions;
      await holder.query(`BEGIN; ${hold}`);
      await waiter.query('BEGIN; INSERT INTO scratch VALUES (1)');
      if (setting) await waiter.query(`SET LOCAL ${setting}`);

      const error = failure(waiter.query(wait));
      if (act) {
        await waitUntilBlocked(observer, pid);
        await act(sessions);
      }
      expect((await error).code).toBe(code);
      if (disconnects) await waitUntilGone(observer, pid);

      expect(await locksOf(observer, pid)).toEqual([]);
      await observer.query('INSERT INTO scratch VALUES (1)');
      // A wait that was left in the queue would now be granted, and block the same statement.
      await holder.query('ROLLBACK');
      await observer.query(`BEGIN; ${wait}; ROLLBACK`);
      if (!disconnects) await waiter.query(`ROLLBACK; ${wait}`);
    });

    test("goes on when the holder's connection drops", async () => {
      const { holder, waiter, observer, pid } = await openSessions(server);
      await holder.query(`BEGIN; ${hold}`);
      const waiting = waiter.query(wait);
      await waitUntilBlocked(observer, pid);
      holder.connection.stream.destroy();
      await expect(waiting).resolves.toBeDefined();
    });

    test('goes on when the holder has been idle in its transaction for too long', async () => {
      const { holder, waiter, observer, pid } = await openSessions(server);
      await holder.query(`BEGIN; ${hold}; INSERT INTO scratch VALUES (1)`);
      const waiting = waiter.query(wait);
      await waitUntilBlocked(observer, pid);
      const ended = once(holder, 'error');
      await holder.query("SET idle_in_transaction_session_timeout = '5ms'");
      expect((await ended)[0]).toMatchObject({ code: '25P03', severity: 'FATAL' });
      await waiting;
      expect(await rows(observer, 'SELECT * FROM scratch')).toEqual([]);
    });
  });
});

describe('interruptions', () => {
  const server = useLatchkey();

  test('a waiter that leaves lets in those whom only it kept out', async () => {
    const { database, holder, waiter, observer, pid } = await openSessions(server);
    const follower = await database.connect();
    await holder.query('BEGIN; SELECT FROM parent WHERE id = 1 FOR SHARE');
    const error = failure(waiter.query('DELETE FROM parent WHERE id = 1'));
    await waitUntilBlocked(observer, pid);
    const shared = scalar(follower, 'SELECT id FROM parent WHERE id = 1 FOR SHARE');
    await waitUntilBlocked(observer, follower.processID);
    await sendCancelRequest(waiter);
    expect((await error).code).toBe('57014');
    expect(await shared).toBe(1);
  });

  test('a session advisory lock passes on when its connection drops', async () => {
    const { holder, waiter, observer, pid } = await openSessions(server);
    await holder.query('SELECT pg_advisory_lock(1), pg_advisory_lock(1)');
    const waiting = waiter.query('SELECT pg_advisory_lock(1)');
    await waitUntilBlocked(observer, pid);
    holder.connection.stream.destroy();
    await waiting;
    expect(await locksOf(observer, pid)).toEqual([['advisory', 'ExclusiveLock']]);
  });

  test('a session that waits is not idle', async () => {
    const { holder, waiter, observer, pid } = await openSessions(server);
    await holder.query('BEGIN; UPDATE parent SET n = 1');
    const waiting = waiter.query(`BEGIN; SET LOCAL idle_in_transaction_session_timeout = '1ms';
      UPDATE parent SET n = n + 1; COMMIT`);
    await waitUntilBlocked(observer, pid);
    await holder.query('SELECT pg_sleep(0.01); COMMIT');
    await waiting;
    expect(await scalar(waiter, 'SELECT min(n) FROM parent')).toBe(2);
  });

  test('a cancel request for an idle session does not hit its next statement', async () => {
    const client = await server.client();
    await sendCancelRequest(client);
    expect(await scalar(client, 'SELECT 1 FROM pg_sleep(0.001)')).toBe(1);
  });

  describe.for([
    'SELECT pg_sleep(3600)',
    'SELECT count(*) FROM generate_series(1, 1000000000000)',
    'SELECT FROM generate_series(1, 1000000) a, generate_series(1, 1000000) b WHERE a + b < 0',
    'WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n',
    'INSERT INTO scratch SELECT generate_series(1, 2000000000)',
  ])('%s', (endless) => {
    test.for(Object.keys(endings).slice(1))('is ended by %s', async (name) => {
      const { setting, act, code, disconnects } = endings[name];
      const sessions = await openSessions(server);
      const { waiter, observer, pid } = sessions;
      const error = failure(waiter.query(setting ? `SET LOCAL ${setting}; ${endless}` : endless));
      if (act) {
        await waitUntil('the statement runs', () =>
          scalar(observer, "SELECT state = 'active' FROM pg_stat_activity WHERE pid = $1", [pid]),
        );
        await act(sessions);
      }
      expect((await error).code).toBe(code);
      if (disconnects) await waitUntilGone(observer, pid);
      expect(await locksOf(observer, pid)).toEqual([]);
      expect(await rows(observer, 'SELECT * FROM scratch')).toEqual([]);
    });
  });
});
