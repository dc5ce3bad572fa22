import * as fs from 'node:fs';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import { expect, onTestFinished, test } from 'vitest';
import { backUp } from '../../server/backup/backup.ts';
import { Progress } from '../../server/backup/progress.ts';
import { restoreBackup } from '../../server/backup/restore.ts';
import { startServer } from '../../server/server.ts';
import { launch } from '../server/command.ts';
import { connect, databaseUrl, failure, rows, scalar, withClient } from '../support/clients.ts';
import { cliPath } from '../support/latchkey-process.ts';
import { startLatchkey } from '../support/latchkey.ts';
import { temporaryDirectory } from '../support/suites.ts';
import { waitUntil } from '../support/wait.ts';

const cli = (...args) => launch(process.execPath, [cliPath, ...args]).exited;
const query = (url, text) => withClient(url, (client) => rows(client, text));

async function start(options = {}) {
  const server = await startLatchkey(options);
  onTestFinished(() => server.close());
  return server;
}

async function open(server) {
  const client = await connect(databaseUrl(server));
  onTestFinished(() => client.end());
  return client;
}

async function backupOf(server) {
  const sink = new PassThrough();
  const connection = { connectionString: databaseUrl(server) };
  const options = { connection, progress: new Progress(''), signal: new AbortController().signal };
  return (await Promise.all([buffer(sink), backUp(() => sink, options)]))[0];
}

async function restored(backup) {
  const dataDirectory = temporaryDirectory();
  await restoreBackup(Readable.from([backup]), dataDirectory);
  return start({ dataDirectory });
}

test('the commands carry over every database, role and sequence', async () => {
  const at = (name) => join(root, name);
  const root = temporaryDirectory();
  const source = await startServer({ dataDirectory: at('source'), port: 0 });
  onTestFinished(() => source.close());
  await query(source.url, "CREATE ROLE clerk LOGIN PASSWORD 'quill'");
  await query(source.url, 'CREATE DATABASE shop');
  await query(
    source.url.replace(/postgres$/, 'shop'),
    `CREATE TYPE mood AS ENUM ('sad', 'glad');
     CREATE TABLE item (id serial PRIMARY KEY, name text UNIQUE, mood mood DEFAULT 'glad');
     INSERT INTO item (name) VALUES ('żółw'), (repeat('long', 600));
     CREATE VIEW names AS SELECT left(name, 4), mood FROM item ORDER BY name;
     GRANT SELECT ON names TO clerk`,
  );

  const backup = ['backup', at('copy'), '--port', String(source.port), '--data', at('source')];
  expect(await cli(...backup)).toEqual({
    code: 0,
    stdout: '',
    stderr: expect.stringMatching(/^Backed up 2 databases as of 2\S+Z \(0\.0 MB\) to \S+\.\n$/),
  });
  expect(fs.readdirSync(root)).toEqual(['copy', 'source']);
  expect(fs.statSync(at('copy')).mode & 0o777).toBe(0o600);
  expect((await cli(...backup)).stderr).toMatch(/already exists/);
  expect(await cli('restore', at('copy'), '--data', at('target'))).toMatchObject({ code: 0 });

  const target = await startServer({ dataDirectory: at('target'), port: 0 });
  onTestFinished(() => target.close());
  const clerk = `postgres://clerk:quill@127.0.0.1:${target.port}/shop`;
  expect(await query(clerk, 'TABLE names')).toEqual([
    ['long', 'glad'],
    ['żółw', 'glad'],
  ]);
  expect((await failure(query(clerk, 'TABLE item'))).code).toBe('42501');
  const shop = target.url.replace(/postgres$/, 'shop');
  expect(await query(shop, 'INSERT INTO item DEFAULT VALUES RETURNING id > 2')).toEqual([[true]]);
  expect((await failure(query(shop, "INSERT INTO item (name) VALUES ('żółw')"))).code).toBe(
    '23505',
  );

  const refused = await cli('backup', at('stolen'), '--url', clerk);
  expect(refused.code).toBe(1);
  expect(refused.stderr).toMatch(/: must be superuser to take a backup\.\n$/);
  expect(fs.readdirSync(root)).toEqual(['copy', 'source', 'target']);
});

test('a backup is of one moment, whatever happens while it is read', async () => {
  const source = await start({ budgets: { memtableBytes: 1 << 20, clearDelayMs: 1 } });
  const [writer, loader, reader] = [await open(source), await open(source), await open(source)];
  await writer.query(`
    CREATE TABLE bulky AS SELECT repeat('x', 1000000) FROM generate_series(1, 24);
    CREATE TABLE changed AS SELECT generate_series(1, 100) AS n;
    CREATE TABLE dropped AS SELECT generate_series(1, 100) AS n;
    CREATE TEMP TABLE private AS SELECT 'temporary row'`);
  await loader.query('BEGIN; UPDATE changed SET n = 0 WHERE n = 1; CREATE TABLE loaded (t text)');
  const loading = loader.query(copyFrom('COPY loaded FROM STDIN'));
  await finished(loading.end('uncommitted row\n'.repeat(5000)));

  // The first table fills the socket, so the server comes to the others only after the changes.
  const stream = reader.query(copyTo('COPY latchkey.backup TO STDOUT'));
  await once(stream, 'readable');
  await loader.query('COMMIT');
  await writer.query('DELETE FROM changed WHERE n > 50; DROP TABLE dropped');
  await writer.query(
    "CREATE TABLE later AS SELECT repeat('y', 1000000) FROM generate_series(1, 3)",
  );
  const backup = await buffer(stream);
  expect(['temporary row', 'uncommitted row'].filter((text) => backup.includes(text))).toEqual([]);

  const target = await open(await restored(backup));
  const tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1";
  expect((await rows(target, tables)).flat()).toEqual(['bulky', 'changed', 'dropped']);
  expect(await scalar(target, 'SELECT sum(n)::int FROM changed')).toBe(5050);
  expect(await scalar(target, 'SELECT sum(n)::int FROM dropped')).toBe(5050);
});

test('new rows never take the keys of restored ones, over several restores', async () => {
  let server = await start();
  await query(databaseUrl(server), 'CREATE TABLE event (n int); CREATE INDEX ON event (n)');
  for (let era = 0; era < 3; era++) {
    if (era > 0) server = await restored(await backupOf(server));
    await query(
      databaseUrl(server),
      `INSERT INTO event SELECT ${era * 50} + generate_series(0, 49)`,
    );
  }
  const all = Array.from({ length: 150 }, (_, n) => n);
  expect((await query(databaseUrl(server), 'TABLE event')).flat()).toEqual(all);
  expect(await query(databaseUrl(server), 'SELECT n FROM event WHERE n = 70')).toEqual([[70]]);
});

test('restore refuses a bad file or an occupied directory, and leaves nothing behind', async () => {
  const backup = await backupOf(await start());
  const root = temporaryDirectory();
  const restore = (bytes, path) => restoreBackup(Readable.from([bytes]), path);
  const flipped = Buffer.from(backup).fill('?', backup.length - 20, backup.length - 19);
  await expect(restore(flipped, join(root, 'new'))).rejects.toThrow(/^is damaged in the block/);
  await expect(restore(backup.subarray(0, -1), root)).rejects.toThrow(/^is cut short/);
  expect(fs.readdirSync(root)).toEqual([]);

  const file = join(root, 'dump.sql');
  fs.writeFileSync(file, 'SELECT 1;');
  await expect(restore(backup, root)).rejects.toThrow(/is not empty/);
  expect(await cli('restore', file, '--verify-only')).toMatchObject({
    code: 1,
    stderr: 'The backup was not made by latchkeydb backup.\n',
  });
  expect(fs.readdirSync(root)).toEqual(['dump.sql']);
});

test('after a killed restore no server starts, and another restore succeeds', async () => {
  const backup = await backupOf(await start());
  const dataDirectory = temporaryDirectory();
  const child = spawn(process.execPath, [cliPath, 'restore', '-', '--data', dataDirectory]);
  onTestFinished(() => void child.kill('SIGKILL'));
  child.stdin.write(backup.subarray(0, -1));
  await waitUntil('it has begun', () => fs.existsSync(join(dataDirectory, 'restoring/store.mdb')));
  child.kill('SIGKILL');
  await once(child, 'close');
  await expect(start({ dataDirectory })).rejects.toThrow(/was cut short, so run it again/);
  await restoreBackup(Readable.from([backup]), dataDirectory);
  expect(await query(databaseUrl(await start({ dataDirectory })), 'SELECT 1')).toEqual([[1]]);
});
