import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import fc from 'fast-check';
import { from, to } from 'pg-copy-streams';
import Cursor from 'pg-cursor';
import { describe, expect, test } from 'vitest';
import { failure, rows, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

async function copyIn(client, text, ...chunks) {
  const stream = client.query(from(text));
  await pipeline(Readable.from(chunks.map((chunk) => Buffer.from(chunk))), stream);
  return stream.rowCount;
}

const copyOut = (client, text) => buffer(client.query(to(text)));

async function emptyTable() {
  const client = await server.client();
  await client.query('CREATE TABLE t (id int PRIMARY KEY, a text, b text)');
  return client;
}

const formats = [
  '(FORMAT text)',
  "(DELIMITER ']', NULL '', HEADER)",
  '(FORMAT csv, HEADER)',
  "(FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\\', NULL 'N')",
  '(FORMAT binary)',
];

test.each(formats)(
  'whatever is copied out %s is copied in again, however it is cut',
  async (format) => {
    const client = await emptyTable();
    const unit = fc.constantFrom(...'aN.x1 ,;]"\'\\\t\r\n\bé€😀\ufeff');
    // The text format cannot tell an empty string from a NULL that is written as one.
    const field = fc.option(fc.string({ unit, minLength: format.includes("NULL ''") ? 1 : 0 }));
    const property = fc.asyncProperty(
      fc.array(fc.tuple(field, field)),
      fc.integer({ min: 1, max: 40 }),
      async (pairs, size) => {
        const expected = pairs.map((pair, id) => [id, ...pair]);
        await client.query('DELETE FROM t');
        for (const row of expected) await client.query('INSERT INTO t VALUES ($1, $2, $3)', row);
        const bytes = await copyOut(client, `COPY t TO STDOUT ${format}`);
        const chunks = [];
        for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
        await client.query('DELETE FROM t');
        expect(await copyIn(client, `COPY t FROM STDIN ${format}`, ...chunks)).toBe(pairs.length);
        expect(await rows(client, 'SELECT * FROM t ORDER BY id')).toEqual(expected);
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 25 });
  },
);

test.each(formats)('rows that are longer than a block of input survive %s', async (format) => {
  const client = await emptyTable();
  await client.query(
    `INSERT INTO t SELECT n, repeat(E'é\\n"😀\\\\', n * 7001), n FROM generate_series(1, 9) n`,
  );
  const summary = 'SELECT id, md5(a), b FROM t ORDER BY id';
  const before = await rows(client, summary);
  const bytes = await copyOut(client, `COPY t TO STDOUT ${format}`);
  await client.query('TRUNCATE t');
  await copyIn(client, `COPY t FROM STDIN ${format}`, bytes);
  expect(await rows(client, summary)).toEqual(before);
});

test.each([
  ['CRLF', '1,é,x\r\n2,,"y"\r\n'],
  ['CR', '1,é,x\r2,,"y"\r'],
  ['a byte-order mark', '\ufeff1,é,x\n2,,y\n'],
  ['no last newline', '1,é,x\n2,,"y"'],
  ['an end marker', '1,é,x\r\n2,,y\r\n\\.\nignored'],
])('a file with %s loads like a clean one', async (_, file) => {
  const client = await emptyTable();
  const expected = [
    [1, 'é', 'x'],
    [2, null, 'y'],
  ];
  await copyIn(client, 'COPY t FROM STDIN CSV', file);
  expect(await rows(client, 'DELETE FROM t RETURNING *')).toEqual(expected);
  await copyIn(client, "COPY t FROM STDIN (DELIMITER ',', NULL '')", file.replaceAll('"', ''));
  expect(await rows(client, 'SELECT * FROM t ORDER BY id')).toEqual(expected);
});

const manyLines = Array.from({ length: 9000 }, (_, n) => `${n},some,text\n`).join('');

test.each([
  ['Latin-1', Buffer.from('-1,caf\xe9,x\n', 'latin1'), '22021', 'line 9001'],
  ['a cut character', Buffer.from('-1,a,\xc3', 'latin1'), '22021', 'line 9001'],
  ['a zero byte', '-1,a,\0\n', '22021', 'line 9001'],
  ['another line ending', '-1,a,b\r\n', '22P04', 'line 9001'],
  ['an open quote', '-1,a,"b', '22P04', 'line 9001: "-1,a,"b"'],
  ['a bad number', '-1,"a\nb",c\nx,a,b\n', '22P02', 'line 9003, column id: "x"'],
  ['a duplicate', '-1,a,b\n17,a,b\n-2,a,b\n', '23505', 'line 9002'],
])('%s late in a file is located, and nothing is loaded', async (_, tail, code, place) => {
  const client = await emptyTable();
  for (const start of ['BEGIN', 'BEGIN; TRUNCATE t']) {
    await client.query(start);
    const error = await failure(copyIn(client, 'COPY t FROM STDIN CSV', manyLines, tail));
    expect(error).toMatchObject({ code, where: `COPY t, ${place}` });
    await client.query('COMMIT');
    expect(await scalar(client, 'SELECT count(*)::int FROM t')).toBe(0);
  }
});

test.each([
  ['1,a,b\n\n', 'The line is blank'],
  ['1;a;b\n', "DELIMITER ';'"],
  ['1,a,b,\n', 'ends with a delimiter'],
  ['"",a,b\n', 'FORCE_NULL'],
  ['ID,a,b\n', 'HEADER'],
  ['sep=;\n', 'spreadsheet'],
  ['"1,234",a,b\n', 'separators of thousands'],
  [Buffer.from('\ufeff1,a,b\n', 'utf16le'), 'Save the file as UTF-8'],
  [Buffer.from('1,caf\xe9,b\n', 'latin1'), 'WIN1252'],
])('the error for %j names the likely cause', async (file, hint) => {
  const client = await emptyTable();
  expect((await failure(copyIn(client, 'COPY t FROM STDIN CSV', file))).hint).toContain(hint);
});

test('a file in a Windows code page is loaded and written with ENCODING', async () => {
  const client = await emptyTable();
  const file = Buffer.from('1,caf\xe9,\x80 5\n', 'latin1');
  const options = "(FORMAT csv, ENCODING 'windows-1252')";
  await copyIn(client, `COPY t FROM STDIN ${options}`, file);
  expect(await rows(client, 'TABLE t')).toEqual([[1, 'café', '€ 5']]);
  expect(await copyOut(client, `COPY t TO STDOUT ${options}`)).toEqual(file);
  const load = (bytes) => failure(copyIn(client, `COPY t FROM STDIN ${options}`, bytes));
  expect(await load(Buffer.from('2,a,b\n3,\x81,b\n', 'latin1'))).toMatchObject({
    code: '22P05',
    where: 'COPY t, line 2',
  });
  expect((await load('\ufeff2,é,b\n')).hint).toContain('Leave out the ENCODING');
  expect((await failure(copyOut(client, "COPY t TO STDOUT (ENCODING 'LATIN1')"))).code).toBe(
    '22P05',
  );
});

test("the binary format is PostgreSQL's, and damage to it is reported", async () => {
  const client = await emptyTable();
  await client.query("INSERT INTO t VALUES (1, 'a', NULL)");
  const bytes = await copyOut(client, 'COPY BINARY t TO STDOUT');
  expect(bytes.toString('hex')).toBe(
    '5047434f50590aff0d0a000000000000000000000300000004000000010000000161ffffffffffff',
  );
  await client.query('DELETE FROM t');
  const load = (...chunks) => failure(copyIn(client, 'COPY t FROM STDIN BINARY', ...chunks));
  expect((await load('1,a,b\n')).message).toBe('COPY file signature not recognized');
  expect((await load(bytes, 'x')).message).toBe('received copy data after EOF marker');
  expect(await load(bytes.subarray(0, -7))).toMatchObject({
    message: 'unexpected EOF in COPY data',
    where: 'COPY t, line 1, column a',
  });
});

test("the server's files and programs are out of reach", async () => {
  const client = await emptyTable();
  for (const rest of ["TO '/dev/null'", "FROM '/dev/null'", "TO PROGRAM 'true'"]) {
    expect((await failure(client.query(`COPY t ${rest}`))).code).toBe('0A000');
  }
});

test.each([
  ['a table in use', 'COMMIT; BEGIN'],
  ['a table made in the same transaction', ''],
])('wide rows reach %s a few at a time, and an error names its line', async (_, between) => {
  const client = await server.client();
  await client.query(`BEGIN;
    CREATE TABLE w (id int PRIMARY KEY, v text DEFAULT repeat('x', 50000)); ${between}`);
  const lines = (low) => Array.from({ length: 200 }, (__, at) => `${low + at}\n`).join('');
  await copyIn(client, 'COPY w (id) FROM STDIN', lines(0));
  expect(await scalar(client, 'SELECT sum(length(v))::int FROM w')).toBe(200 * 50_000);
  const error = await failure(copyIn(client, 'COPY w (id) FROM STDIN', lines(-150)));
  expect(error).toMatchObject({ code: '23505', where: 'COPY w, line 151' });
});

describe('rows out of key order', () => {
  const lines = (count) =>
    Array.from({ length: count }, (_, at) => (at * 7919) % count).map(
      (id) => `${id}\t${id % 10}\t${'b'.repeat(100)}${id}\n`,
    );
  const indexes = 'CREATE INDEX ON t (a); CREATE UNIQUE INDEX ON t (b)';
  const counts = `SELECT count(*)::int, (SELECT count(*)::int FROM t WHERE a = '3'),
    (SELECT id FROM t WHERE b = repeat('b', 100) || 77) FROM t`;

  describe.each([
    ['a table in use', 'BEGIN'],
    ['a new table', 'BEGIN; TRUNCATE t'],
  ])('into %s', (_table, opening) => {
    test.each([2000, 10_000])('%i are all stored and indexed', async (count) => {
      const client = await emptyTable();
      await client.query(`${indexes}; SET work_mem = '64kB'`);
      await client.query(opening);
      expect(await copyIn(client, 'COPY t FROM STDIN', ...lines(count))).toBe(count);
      await client.query('COMMIT');
      expect(await rows(client, counts)).toEqual([[count, count / 10, 77]]);
    });

    test.each([2000, 10_000])('among %i, a duplicate is found at its line', async (count) => {
      const client = await emptyTable();
      await client.query(opening);
      const input = lines(count);
      const error = await failure(
        copyIn(client, 'COPY t FROM STDIN', ...input.toSpliced(1500, 0, input[7])),
      );
      expect(error).toMatchObject({ code: '23505', where: 'COPY t, line 1501' });
    });
  });

  test('are all inserted, however few of those returned are read', async () => {
    const client = await emptyTable();
    await client.query(indexes);
    const insert = `INSERT INTO t SELECT id, id % 10, repeat('b', 100) || id
      FROM generate_series(0, 9999) n, LATERAL (SELECT n * 7919 % 10000 AS id) s RETURNING id`;
    await client.query(`WITH added AS (${insert}) SELECT * FROM added LIMIT 1`);
    expect(await rows(client, counts)).toEqual([[10_000, 1000, 77]]);
    await client.query('TRUNCATE t');
    const cursor = client.query(new Cursor(insert));
    await cursor.read(1);
    await cursor.close();
    expect(await rows(client, counts)).toEqual([[10_000, 1000, 77]]);
  });
});
