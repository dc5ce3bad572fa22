import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { from, to } from 'pg-copy-streams';
import Cursor from 'pg-cursor';
import { expect, onTestFinished, test } from 'vitest';
import { connect, failure, rows, scalar } from '../support/clients.ts';
import { describeBoth } from './both-servers.ts';

describeBoth((target) => {
  async function open() {
    const client = await connect(await target.emptyDatabase());
    onTestFinished(() => client.end());
    return client;
  }

  test('errors carry the fields that applications read', async () => {
    const client = await open();
    await client.query('CREATE TABLE users (email text NOT NULL UNIQUE)');
    const insert = (email) => client.query('INSERT INTO users VALUES ($1)', [email]);
    await insert('a@b');
    expect(await failure(insert('a@b'))).toMatchObject({
      severity: 'ERROR',
      code: '23505',
      detail: 'Key (email)=(a@b) already exists.',
      schema: 'public',
      table: 'users',
      constraint: 'users_email_key',
    });
    expect(await failure(insert(null))).toMatchObject({ code: '23502', column: 'email' });
    expect(await failure(client.query(`SELECT 'é😀', nothing`))).toMatchObject({
      code: '42703',
      position: '14',
    });
    expect(await failure(client.query('SELECT 1 + true'))).toMatchObject({
      code: '42883',
      hint: expect.stringContaining('explicit type casts'),
    });
  });

  test('columns say where they come from', async () => {
    const client = await open();
    await client.query('CREATE TABLE t (id int2, name varchar(5))');
    const { fields } = await client.query('SELECT name, id + 1 FROM t');
    const tableID = await scalar(client, `SELECT 't'::regclass::oid`);
    expect(fields).toMatchObject([
      {
        name: 'name',
        tableID,
        columnID: 2,
        dataTypeID: 1043,
        dataTypeSize: -1,
        dataTypeModifier: 9,
      },
      {
        name: '?column?',
        tableID: 0,
        columnID: 0,
        dataTypeID: 23,
        dataTypeSize: 4,
        dataTypeModifier: -1,
      },
    ]);
  });

  test('notices obey client_min_messages', async () => {
    const client = await open();
    const notices: string[] = [];
    client.on('notice', ({ severity, code }) => notices.push(`${severity} ${code}`));
    for (const level of ['notice', 'warning', 'error']) {
      await client.query(`SET client_min_messages = ${level}; DROP TABLE IF EXISTS t`);
      await client.query('COMMIT');
    }
    expect(notices).toEqual(['NOTICE 00000', 'WARNING 25P01', 'WARNING 25P01']);
  });

  test('a cursor reads in pieces and can be closed early', async () => {
    const client = await open();
    const cursor = client.query(
      new Cursor('SELECT n FROM generate_series(1, $1::int) n', [100_000]),
    );
    expect(await cursor.read(2)).toEqual([{ n: 1 }, { n: 2 }]);
    expect((await cursor.read(5000)).at(-1)).toEqual({ n: 5002 });
    await cursor.close();
    expect(await scalar(client, 'SELECT 1')).toBe(1);
  });

  test('text of every length survives the round trip', async () => {
    const client = await open();
    for (const length of [0, 1, 8, 9, 40, 41, 1024, 16_384, 2_000_000]) {
      const values = ['a', 'ÿ', '\ufeff', '😀'].map((character) => character.repeat(length));
      const [row] = await rows(client, 'SELECT $1::text, $2::text, $3::text, $4::text', values);
      expect(row.map((value, index) => value === values[index])).toEqual([true, true, true, true]);
    }
  });

  test('the largest number of parameters is accepted', async () => {
    const client = await open();
    const values = Array.from({ length: 65_535 }, (_, index) => index);
    await client.query('CREATE TABLE t (n int)');
    const list = values.map((index) => `($${index + 1})`).join(',');
    expect((await client.query(`INSERT INTO t VALUES ${list}`, values)).rowCount).toBe(65_535);
  });

  test('COPY streams megabytes both ways', async () => {
    const client = await open();
    await client.query('CREATE TABLE t (id int PRIMARY KEY, body text)');
    const lines = Array.from({ length: 10_000 }, (_, id) => `${id}\t${'é'.repeat(id % 400)}\n`);
    await pipeline(Readable.from(lines), client.query(from('COPY t FROM STDIN')));
    const copied = await text(client.query(to('COPY (SELECT * FROM t ORDER BY id) TO STDOUT')));
    expect(copied === lines.join('')).toBe(true);
  });
});
