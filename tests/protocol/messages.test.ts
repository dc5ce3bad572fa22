import { serialize } from 'pg-protocol';
import { describe, expect, test } from 'vitest';
import { describeBoth } from './both-servers.ts';
import { frame, idle, int16, int32, RawClient, run } from './raw-client.ts';

const { bind, close, copyData, copyDone, copyFail, execute, flush, parse, query, sync } = serialize;
const describeStatement = (name = '') => serialize.describe({ type: 'S', name });
const describePortal = (name = '') => serialize.describe({ type: 'P', name });

describeBoth((target) => {
  const open = () => RawClient.open(target.url);
  async function withTable(): Promise<RawClient> {
    const client = await RawClient.open(await target.emptyDatabase());
    await client.query('CREATE TABLE t (id int PRIMARY KEY, name varchar(10))');
    return client;
  }
  const ids = async (client: RawClient) =>
    (await client.query('SELECT id FROM t ORDER BY id'))
      .slice(1, -2)
      .map((row) => Number(row.slice(8)));

  describe('simple query', () => {
    test('answers each statement, and an empty query', async () => {
      const client = await open();
      expect(
        await client.query(`SELECT 1 AS a, NULL AS b, 'é😀' AS c; SELECT -5 AS d WHERE false`),
      ).toEqual([
        'rowDescription a:23 b:25 c:25',
        'dataRow 1|NULL|é😀',
        'commandComplete SELECT 1',
        'rowDescription d:23',
        'commandComplete SELECT 0',
        idle,
      ]);
      expect(await client.query(' ; -- nothing')).toEqual(['emptyQuery', idle]);
    });

    test('prints integers of every width', async () => {
      const values = [
        '0',
        '9',
        '10',
        '-1',
        '2147483647',
        '-2147483648',
        '2147483648',
        '9223372036854775807',
      ];
      expect((await (await open()).query(`SELECT ${values.join(', ')}`))[1]).toBe(
        `dataRow ${values.join('|')}`,
      );
    });

    test('runs its statements as one transaction, up to the first error', async () => {
      const client = await withTable();
      expect(
        await client.query('INSERT INTO t VALUES (1); INSERT INTO t VALUES (1); SELECT 1'),
      ).toEqual([
        'commandComplete INSERT 0 1',
        'error ERROR 23505 duplicate key value violates unique constraint "t_pkey"',
        idle,
      ]);
      expect(await ids(client)).toEqual([]);
    });

    test('reports changed settings, and their undoing', async () => {
      const client = await open();
      expect(await client.query(`BEGIN; SET application_name = 'a'; SET TIME ZONE 'UTC'`)).toEqual([
        'commandComplete BEGIN',
        'commandComplete SET',
        'commandComplete SET',
        'parameterStatus application_name=a',
        'readyForQuery T',
      ]);
      expect((await client.query('SELECT 1 / 0')).slice(-2)).toEqual([
        'parameterStatus application_name=',
        'readyForQuery E',
      ]);
      expect(await client.query('COMMIT')).toEqual(['commandComplete ROLLBACK', idle]);
    });

    test('ends a session that stays idle too long', async () => {
      const client = await open();
      await client.query('SET idle_session_timeout = 1');
      expect(await client.until('closed')).toEqual([
        'error FATAL 57P05 terminating connection due to idle-session timeout',
        'closed',
      ]);
    });
  });

  describe('extended query', () => {
    test('infers parameter types, and keeps declared ones', async () => {
      const client = await withTable();
      const text = 'SELECT id, $3 AS x FROM t WHERE id = $1 AND name = $2 AND id < $4 LIMIT $5';
      expect(
        await client.ask(parse({ text, types: [0, 0, 0, 21] }), describeStatement(), sync()),
      ).toEqual([
        'parseComplete',
        'parameterDescription 23 25 25 21 20',
        'rowDescription id:23 x:25',
        idle,
      ]);
      expect(
        await client.ask(
          parse({ text: 'INSERT INTO t VALUES ($1, $2)' }),
          describeStatement(),
          sync(),
        ),
      ).toEqual(['parseComplete', 'parameterDescription 23 1043', 'noData', idle]);
    });

    test('takes and gives binary values, column by column', async () => {
      const client = await open();
      await client.ask(
        parse({ name: 's', text: 'SELECT $1::int4 AS a, $2::int8 AS b, $3::bool AS c' }),
        sync(),
      );
      const values = [int32(-2), '7', null];
      const mixed = frame(
        'B',
        '\0s\0',
        int16(0, 3),
        int32(1),
        '5',
        int32(1),
        '6',
        int32(1),
        't',
        int16(3, 0, 1, 0),
      );
      const [binary, text] = [true, false].map((flag) =>
        bind({ statement: 's', values, binary: flag }),
      );
      const replies = await client.ask(
        ...[binary, mixed, text].flatMap((message) => [message, describePortal(), execute()]),
        sync(),
      );
      expect(replies.filter((reply) => /^(row|data)/.test(reply))).toEqual([
        'rowDescription a:23:binary b:20:binary c:16:binary',
        'dataRow xfffffffe|x0000000000000007|NULL',
        'rowDescription a:23 b:20:binary c:16',
        'dataRow 5|x0000000000000006|t',
        'rowDescription a:23 b:20 c:16',
        'dataRow -2|7|NULL',
      ]);
    });

    test('suspends portals at a row limit, and drops them with the transaction', async () => {
      const client = await open();
      client.send(
        parse({ text: 'SELECT * FROM generate_series($1::int, $1::int + 2)' }),
        bind({ portal: 'a', values: ['1'] }),
        bind({ portal: 'b', values: ['11'] }),
        execute({ portal: 'a', rows: 2 }),
        flush(),
      );
      expect((await client.until('portalSuspended')).slice(3)).toEqual([
        'dataRow 1',
        'dataRow 2',
        'portalSuspended',
      ]);
      expect(
        await client.ask(
          execute({ portal: 'b', rows: 1 }),
          execute({ portal: 'a', rows: 2 }),
          execute({ portal: 'a' }),
          sync(),
        ),
      ).toEqual([
        'dataRow 11',
        'portalSuspended',
        'dataRow 3',
        'commandComplete SELECT 1',
        'commandComplete SELECT 0',
        idle,
      ]);
      expect(await client.ask(execute({ portal: 'b' }), sync())).toEqual([
        'error ERROR 34000 portal "b" does not exist',
        idle,
      ]);
    });

    test('suspends when the limit is exactly the number of rows', async () => {
      const replies = await (
        await open()
      ).ask(
        parse({ text: 'SELECT 1' }),
        bind(),
        execute({ rows: 1 }),
        execute({ rows: 1 }),
        sync(),
      );
      expect(replies.slice(2)).toEqual([
        'dataRow 1',
        'portalSuspended',
        'commandComplete SELECT 0',
        idle,
      ]);
    });

    test.each(['TABLE added', 'VALUES (1), (2)'])(
      'completes the writes in a WITH before it suspends %s',
      async (main) => {
        const client = await withTable();
        const text = `WITH added AS (INSERT INTO t VALUES (1), (2), (3) RETURNING id) ${main}`;
        const replies = await client.ask(parse({ text }), bind(), execute({ rows: 1 }), sync());
        expect(replies.slice(2)).toEqual(['dataRow 1', 'portalSuspended', idle]);
        expect(await ids(client)).toEqual([1, 2, 3]);
      },
    );

    test('keeps a named statement until it is closed', async () => {
      const client = await open();
      const prepare = parse({ name: 's', text: 'SELECT 1' });
      await client.ask(prepare, sync());
      expect(await client.ask(prepare, sync())).toEqual([
        'error ERROR 42P05 prepared statement "s" already exists',
        idle,
      ]);
      expect(
        await client.ask(
          close({ type: 'S', name: 's' }),
          close({ type: 'P', name: 'none' }),
          bind({ statement: 's' }),
          sync(),
        ),
      ).toEqual([
        'closeComplete',
        'closeComplete',
        'error ERROR 26000 prepared statement "s" does not exist',
        idle,
      ]);
    });

    test('runs an empty statement', async () => {
      expect(
        await (await open()).ask(parse({ text: '' }), bind(), describePortal(), execute(), sync()),
      ).toEqual(['parseComplete', 'bindComplete', 'noData', 'emptyQuery', idle]);
    });

    test('undoes a batch that fails, skips its rest, and runs the next', async () => {
      const client = await withTable();
      const insert = (id: string) => run('INSERT INTO t VALUES ($1)', [id]);
      client.send(...insert('1'), sync(), ...insert('2'), ...insert('x'), ...insert('3'));
      client.send(query('INSERT INTO t VALUES (4)'), sync(), ...insert('5'), sync());
      const inserted = ['parseComplete', 'bindComplete', 'commandComplete INSERT 0 1'];
      expect(await client.ask()).toEqual([...inserted, idle]);
      expect(await client.ask()).toEqual([
        ...inserted,
        'parseComplete',
        'error ERROR 22P02 invalid input syntax for type integer: "x"',
        idle,
      ]);
      expect(await client.ask()).toEqual([...inserted, idle]);
      expect(await ids(client)).toEqual([1, 5]);
    });

    test('answers a long pipeline in order', async () => {
      const client = await open();
      const numbers = Array.from({ length: 5000 }, (_, index) => String(index));
      const calls = numbers.flatMap((number) => [bind({ values: [number] }), execute()]);
      const replies = await client.ask(parse({ text: 'SELECT $1::int' }), ...calls, sync());
      expect(replies.filter((reply) => reply.startsWith('dataRow'))).toEqual(
        numbers.map((number) => `dataRow ${number}`),
      );
    });

    test('reads messages that come a byte at a time', async () => {
      const client = await open();
      await client.trickle(...run('SELECT $1::text', ['żółw']), sync());
      expect(await client.ask()).toContain('dataRow żółw');
    });
  });

  describe('COPY', () => {
    const data = (text: string) => copyData(Buffer.from(text));

    test('takes rows cut anywhere, and sends one row to a message', async () => {
      const client = await withTable();
      expect(
        await client.ask(
          query('COPY t FROM STDIN'),
          data('1\ta\n2'),
          data(''),
          flush(),
          data('\tb'),
          data('\n'),
          copyDone(),
        ),
      ).toEqual(['copyInResponse', 'commandComplete COPY 2', idle]);
      expect(await client.query('COPY t TO STDOUT')).toEqual([
        'copyOutResponse',
        'copyData 1\ta\n',
        'copyData 2\tb\n',
        'copyDone',
        'commandComplete COPY 2',
        idle,
      ]);
    });

    test('passes over the Sync that an extended query sends ahead', async () => {
      const client = await withTable();
      client.send(...run('COPY t FROM STDIN'), sync());
      await client.until('copyInResponse');
      expect(await client.ask(data('1\ta\n'), copyDone(), sync())).toEqual([
        'commandComplete COPY 1',
        idle,
      ]);
      expect(await ids(client)).toEqual([1]);
    });

    test('fails when the client gives up', async () => {
      const client = await withTable();
      expect(
        await client.ask(query('COPY t FROM STDIN'), data('1\ta\n'), copyFail('no more')),
      ).toEqual(['copyInResponse', 'error ERROR 57014 COPY from stdin failed: no more', idle]);
      expect(await ids(client)).toEqual([]);
    });

    test('drops the data that follows an error', async () => {
      const client = await withTable();
      const replies = await client.ask(
        query('COPY t FROM STDIN'),
        data('x\ta\n'),
        data('2\tb\n'),
        copyDone(),
      );
      expect(replies[1]).toBe('error ERROR 22P02 invalid input syntax for type integer: "x"');
      client.send(data('3\tc\n'), copyFail('late'));
      expect(await ids(client)).toEqual([]);
    });

    test('hangs up on a query in the middle', async () => {
      const client = await withTable();
      const replies = await client.ask(query('COPY t FROM STDIN'), query('SELECT 1'));
      expect(replies[1]).toMatch(/08P01 unexpected message type 0x51 during COPY from stdin/);
      expect(replies.at(-1)).toBe('closed');
    });
  });

  describe('cancel', () => {
    async function cancel(processId: number, secretKey: number): Promise<void> {
      expect(await new RawClient(target.port).ask(serialize.cancel(processId, secretKey))).toEqual([
        'closed',
      ]);
    }

    test('ends a wait, but only with the right key', async () => {
      const url = await target.emptyDatabase();
      const [holder, waiter] = [await RawClient.open(url), await RawClient.open(url)];
      await holder.query('CREATE TABLE t (id int); COMMIT; BEGIN; LOCK t');
      const blockers = `SELECT cardinality(pg_blocking_pids(${waiter.processId}))`;
      const startWaiting = async () => {
        waiter.send(query('BEGIN; LOCK t; COMMIT'));
        await expect.poll(() => holder.query(blockers)).toContain('dataRow 1');
      };
      await startWaiting();
      await cancel(waiter.processId, waiter.secretKey);
      expect((await waiter.ask()).slice(1)).toEqual([
        'error ERROR 57014 canceling statement due to user request',
        'readyForQuery E',
      ]);
      await waiter.query('ROLLBACK');

      await startWaiting();
      await cancel(waiter.processId, waiter.secretKey ^ 1);
      await holder.query('COMMIT');
      expect(await waiter.ask()).toContain('commandComplete COMMIT');
    });
  });
});
