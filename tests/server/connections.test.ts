import { serialize } from 'pg-protocol';
import { pino } from 'pino';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { float8Type } from '../../sql/types/builtin.ts';
import { frame, int32, RawClient } from '../protocol/raw-client.ts';
import { databaseUrl, scalar } from '../support/clients.ts';
import { startLatchkey, useLatchkey } from '../support/latchkey.ts';
import { temporaryDirectory } from '../support/suites.ts';
import { waitUntil, waitUntilBlocked } from '../support/wait.ts';

const { query } = serialize;
const endless = 'SELECT count(*) FROM generate_series(1, 1000000000000)';
const shutDown = 'error FATAL 57P01 terminating connection due to administrator command';

async function ownServer(options = {}) {
  const server = await startLatchkey(options);
  onTestFinished(() => server.close());
  return { ...server, url: databaseUrl(server) };
}

describe('a connection that ends', () => {
  const server = useLatchkey();

  /** The victim has updated row 1 in an open transaction, and the observer holds row 2. */
  async function setUp() {
    const database = await server.database();
    const observer = await database.connect();
    await observer.query(
      'CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0)',
    );
    await observer.query('BEGIN; UPDATE t SET n = 1 WHERE id = 2');
    const victim = await RawClient.open(database.url);
    await victim.query('BEGIN; UPDATE t SET n = 100 WHERE id = 1');
    const watcher = await database.connect();
    async function expectRolledBack() {
      expect(await scalar(watcher, 'UPDATE t SET n = n + 1 WHERE id = 1 RETURNING n')).toBe(1);
    }
    return { victim, watcher, expectRolledBack };
  }

  /** Returns once the server has begun `text`. */
  async function begin(client: RawClient, text: string) {
    await client.ask(query(''), query(text));
  }

  const blocked = 'UPDATE t SET n = 100 WHERE id = 2';
  const activities = {
    idle: '',
    'waiting for a lock': blocked,
    sleeping: 'SELECT pg_sleep(1000)',
    computing: endless,
    'streaming rows': 'SELECT * FROM generate_series(1, 1000000000000)',
    'copying in': 'COPY t FROM STDIN',
  };

  test.each(Object.entries(activities))('is rolled back when dropped while %s', async (_, text) => {
    const { victim, expectRolledBack } = await setUp();
    await begin(victim, text);
    victim.socket.destroy();
    await expectRolledBack();
  });

  test.each(Object.entries(activities))('is told why when terminated while %s', async (_, text) => {
    const { victim, watcher, expectRolledBack } = await setUp();
    await begin(victim, text);
    await watcher.query('SELECT pg_terminate_backend($1)', [victim.processId]);
    await expectRolledBack();
    expect((await victim.until('closed')).slice(-2)).toEqual([shutDown, 'closed']);
  });

  test('is noticed behind more pipelined input than the server will hold', async () => {
    const { victim, watcher, expectRolledBack } = await setUp();
    const filler = query(`COMMIT -- ${'x'.repeat(1 << 20)}`);
    victim.send(query(blocked), ...Array(40).fill(filler));
    await waitUntilBlocked(watcher, victim.processId);
    expect(await victim.next()).toBe('parameterStatus server_encoding=UTF8');
    expect(victim.socket.writableLength).toBeGreaterThan(0);
    victim.socket.destroy();
    await expectRolledBack();
  });

  test('runs nothing more after terminating itself', async () => {
    const { victim, expectRolledBack } = await setUp();
    const replies = await victim.query('SELECT pg_terminate_backend(pg_backend_pid()); COMMIT');
    expect(replies.slice(-2)).toEqual([shutDown, 'closed']);
    await expectRolledBack();
  });

  test('still gets its replies after closing its own half', async () => {
    const client = await RawClient.open(databaseUrl(server));
    client.socket.end(query('SELECT 7'));
    expect(await client.until('closed')).toContain('dataRow 7');
  });
});

describe('back-pressure', () => {
  const server = useLatchkey();

  test('a client that does not read stops its own statement and nobody else', async () => {
    const database = await server.database();
    const other = await database.connect();
    await other.query('CREATE SEQUENCE produced');
    const slow = await RawClient.open(database.url);
    const total = 100_000;
    slow.send(
      query(`SELECT nextval('produced'), repeat('x', 2000) FROM generate_series(1, ${total})`),
    );
    await slow.until('dataRow');
    // Each probe takes one number itself, so a step of one means that the statement stands still.
    const probe = async () => Number(await scalar(other, `SELECT nextval('produced')`));
    const stoppedAt = await waitUntil('it stalls', async () => {
      const before = await probe();
      return (await probe()) === before + 1 && before;
    });
    expect(stoppedAt).toBeLessThan(total / 4);
    await other.query('SELECT pg_cancel_backend($1)', [slow.processId]);
    expect((await slow.ask()).slice(-2)).toEqual([
      'error ERROR 57014 canceling statement due to user request',
      'readyForQuery I',
    ]);
  });

  test('a pipeline larger than both buffers is answered in full', async () => {
    const client = await RawClient.open(databaseUrl(server));
    const { bind, execute, parse, sync } = serialize;
    const call = [bind({ values: ['x'.repeat(20_000)] }), execute(), sync()];
    client.send(query('SELECT pg_sleep(0.02)'), parse({ text: 'SELECT $1::text' }));
    client.send(...Array(1000).fill(call).flat());
    await client.ask();
    for (let batch = 0; batch < 1000; batch++) {
      expect(await client.ask()).toContain('commandComplete SELECT 1');
    }
  });
});

describe('limits', () => {
  test('a claimed length is refused before its bytes come', async () => {
    const server = await ownServer();
    const header = (type: string, length: number) =>
      Buffer.concat([Buffer.from(type), int32(length)]);
    const refusal = async (client: RawClient, bytes: Buffer) => (await client.ask(bytes)).join();
    for (const packet of [header('', 10_001), header('', 7), Buffer.from('GET / HTTP/1.1\r\n')]) {
      expect(await refusal(new RawClient(server.port), packet)).toBe(
        'error FATAL 08P01 invalid length of startup packet,closed',
      );
    }
    for (const [type, length, code] of [
      ['Q', 2 ** 28, '54000'],
      ['S', 10_001, '54000'],
      ['Q', 3, '08P01'],
      ['Q', -1, '08P01'],
    ]) {
      expect(await refusal(await RawClient.open(server.url), header(type, length))).toMatch(
        new RegExp(`^error FATAL ${code} .*,closed$`),
      );
    }
  });

  test('a client that is still sending gets to read the refusal', async () => {
    const client = await RawClient.open((await ownServer()).url);
    const oversized = frame('S', Buffer.alloc(16 << 20));
    expect(await new Promise((resolve) => client.socket.write(oversized, resolve))).toBeFalsy();
    expect(await client.until('closed')).toEqual([
      expect.stringContaining('FATAL 54000'),
      'closed',
    ]);
  });

  test('a client that never logs in is dropped', async () => {
    const server = await ownServer({ loginTimeoutMs: 20 });
    expect(await new RawClient(server.port).ask(int32(100))).toEqual([
      'error FATAL 57014 canceling authentication due to timeout',
      'closed',
    ]);
  });

  test('a full server refuses sessions but still takes cancel requests', async () => {
    const server = await ownServer({ connectionsMax: 1 });
    const first = await RawClient.open(server.url);
    await first.ask(query(''), query(endless));
    await expect(RawClient.open(server.url)).rejects.toThrow('53300 sorry, too many clients');
    await new RawClient(server.port).ask(serialize.cancel(first.processId, first.secretKey));
    expect((await first.ask()).at(-2)).toContain('57014');
    await first.ask(serialize.end());
    expect(await (await RawClient.open(server.url)).query('SELECT 1')).toContain('dataRow 1');
  });

  test('2,000 clients can connect at once', async () => {
    const server = await ownServer();
    const clients = await Promise.all(
      Array.from({ length: 2000 }, () => RawClient.open(server.url)),
    );
    const replies = await Promise.all(
      clients.map((client) => client.query('SELECT pg_backend_pid()')),
    );
    expect(replies.map((reply) => reply[1])).toEqual(
      clients.map(({ processId }) => `dataRow ${processId}`),
    );
  });
});

test('a cancel that finds no statement does not hit the next one', async () => {
  const server = await ownServer();
  const client = await RawClient.open(server.url);
  await new RawClient(server.port).ask(serialize.cancel(client.processId, client.secretKey));
  expect(await client.query('SELECT pg_sleep(0.001)')).toContain('commandComplete SELECT 1');
});

test('a cancel ends a pipeline of statements that never wait', async () => {
  const server = await ownServer();
  const client = await RawClient.open(server.url);
  const { bind, execute, parse, sync } = serialize;
  const calls = Buffer.concat(Array(200_000).fill([bind(), execute()]).flat());
  await client.ask(query(''), parse({ text: 'SELECT 1' }), calls);
  await new RawClient(server.port).ask(serialize.cancel(client.processId, client.secretKey));
  expect((await client.ask(sync())).at(-2)).toContain('57014');
});

test('others are served during a script of statements that never wait', async () => {
  const server = await ownServer();
  const [client, other] = [await RawClient.open(server.url), await RawClient.open(server.url)];
  client.send(query('SELECT WHERE false;'.repeat(6000)));
  const state = `SELECT state FROM pg_stat_activity WHERE pid = ${client.processId} AND query > ''`;
  let replies: string[];
  do replies = await other.query(state);
  while (replies.includes('commandComplete SELECT 0'));
  expect(replies).toContain('dataRow active');
});

test('each kind of encryption is declined once', async () => {
  const client = new RawClient((await ownServer()).port);
  client.send(frame('', int32(80877104)), serialize.requestSsl(), serialize.requestSsl());
  expect(String(await client.read(2))).toBe('NN');
  expect(await client.ask()).toEqual([expect.stringContaining('FATAL 08P01'), 'closed']);
});

test('the function call protocol is refused', async () => {
  const client = await RawClient.open((await ownServer()).url);
  expect(await client.ask(frame('F', int32(1)))).toEqual([
    'error ERROR 0A000 the function call protocol is not supported',
    'readyForQuery I',
  ]);
});

test('a bug in the middle of a row fails one statement and is logged, without its data', async () => {
  const log: string[] = [];
  const server = await ownServer({ logger: pino({}, { write: (line) => log.push(line) }) });
  const client = await RawClient.open(server.url);
  const output = vi.spyOn(float8Type, 'output').mockImplementation(() => {
    throw new TypeError('cannot convert\n    at a row value');
  });
  onTestFinished(() => output.mockRestore());
  expect(await client.query('SELECT 1 AS a, 2::float8 AS b')).toEqual([
    'rowDescription a:23 b:701',
    expect.stringContaining('error ERROR XX000'),
    'readyForQuery I',
  ]);
  const { fault } = JSON.parse(log[0]);
  expect([fault.type, fault.stack[0]]).toEqual([
    'TypeError',
    expect.stringContaining(import.meta.filename),
  ]);
  expect(log.join()).not.toContain('a row value');
  expect(await client.query('SELECT 1')).toContain('dataRow 1');
});

test('a commit is not acknowledged before its flush', async () => {
  const server = await ownServer({ dataDirectory: temporaryDirectory(), flushDelayMs: 100 });
  const client = await RawClient.open(server.url);
  // Only a lower bound, which no slow machine can break.
  const startedMs = performance.now();
  await client.query('CREATE TABLE t (n int)');
  expect(performance.now() - startedMs).toBeGreaterThan(90);
});

test('replies that wait for a slow disk keep their order, also behind Terminate', async () => {
  const server = await ownServer({ dataDirectory: temporaryDirectory(), flushDelayMs: 5 });
  const client = await RawClient.open(server.url);
  await client.query('CREATE TABLE t (n int)');
  const numbers = Array.from({ length: 20 }, (_, index) => index);
  for (const n of numbers) {
    client.send(query(`INSERT INTO t VALUES (${n}) RETURNING n`));
    await new Promise(setImmediate);
  }
  client.send(serialize.end());
  const rows = (await client.until('closed')).filter((reply) => reply.startsWith('dataRow'));
  expect(rows).toEqual(numbers.map((n) => `dataRow ${n}`));
});

test('shutdown tells every client, whatever it is doing', async () => {
  const server = await ownServer();
  const clients = [new RawClient(server.port)];
  for (const text of ['', endless, 'SELECT pg_sleep(1000)']) {
    clients.push(await RawClient.open(server.url));
    await clients.at(-1)!.ask(query('BEGIN'), query(text));
  }
  await server.close();
  for (const client of clients) {
    expect((await client.until('closed')).slice(-2)).toEqual([shutDown, 'closed']);
  }
});
