import { expect, test } from 'vitest';
import { backendPid, failure, rows, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';
import { waitUntil } from '../support/wait.ts';

const server = useLatchkey();

async function pair() {
  const database = await server.database();
  const [listener, sender] = await Promise.all([database.connect(), database.connect()]);
  const heard = [];
  listener.on('notification', ({ channel, payload }) => heard.push(`${channel}:${payload}`));
  await listener.query('LISTEN a');
  /** All that the listener was due to hear by now. */
  async function take() {
    await listener.query('SELECT');
    return heard.splice(0);
  }
  return { listener, sender, heard, take };
}

test('an idle listener hears who sent what, without asking', async () => {
  const { listener, sender } = await pair();
  const message = new Promise((resolve) => listener.once('notification', resolve));
  await sender.query("SELECT pg_notify('a', $1)", ['héllo']);
  const processId = await backendPid(sender);
  expect(await message).toMatchObject({ processId, channel: 'a', payload: 'héllo' });
});

test('only what commits is sent, once, in order and within the database', async () => {
  const { sender, take } = await pair();
  await (await server.client()).query("NOTIFY a, 'elsewhere'");
  await sender.query("BEGIN; NOTIFY a, 'undone'; ROLLBACK");
  await sender.query(`BEGIN; NOTIFY a, '1'; NOTIFY "A"; SAVEPOINT s; NOTIFY a, '3'; NOTIFY a, 'x';
    ROLLBACK TO s; NOTIFY a, '2'; NOTIFY a, '1'; NOTIFY A, '3'`);
  expect(await take()).toEqual([]);
  await sender.query("COMMIT; NOTIFY a, '1'");
  expect(await take()).toEqual(['a:1', 'a:2', 'a:3', 'a:1']);
});

test('a listener hears nothing inside a transaction, and its channels change at commit', async () => {
  const { listener, sender, take } = await pair();
  await listener.query('BEGIN; LISTEN b; UNLISTEN a');
  await sender.query('NOTIFY a; NOTIFY b');
  expect(await take()).toEqual([]);
  await listener.query('ROLLBACK');
  expect(await take()).toEqual(['a:']);
  await listener.query("NOTIFY b, 'own'; LISTEN b; UNLISTEN a; NOTIFY a");
  expect(await take()).toEqual(['b:own']);
  expect(await rows(listener, 'SELECT pg_listening_channels()')).toEqual([['b']]);
  for (const stop of ['UNLISTEN *', 'DISCARD ALL']) {
    await listener.query('LISTEN a');
    await listener.query(stop);
    await sender.query('NOTIFY a; NOTIFY b');
    expect(await take()).toEqual([]);
  }
});

test('a burst larger than the socket buffers arrives whole', async () => {
  const { sender, heard } = await pair();
  await sender.query(
    "SELECT pg_notify('a', n || repeat(' ', 200)) FROM generate_series(1, 5000) n",
  );
  await waitUntil('all have come', () => heard.length === 5000);
  expect(heard.every((text, i) => text.trim() === `a:${i + 1}`)).toBe(true);
});

test('limits are refused, and a listener that stays behind is disconnected', async () => {
  const { listener, sender } = await pair();
  const message = async (text) => (await failure(sender.query(text))).message;
  expect(await message("SELECT pg_notify(NULL, 'x')")).toBe('channel name cannot be empty');
  expect(await message("SELECT pg_notify(repeat('é', 32), '')")).toBe('channel name too long');
  expect(await message("SELECT pg_notify('a', repeat('x', 8000))")).toBe('payload string too long');
  const burst = (count) =>
    `SELECT pg_notify('a', n || repeat('x', 7990)) FROM generate_series(1, ${count}) n`;
  expect(await message(burst(5000))).toBe('too many notifications in the NOTIFY queue');

  await listener.query('BEGIN');
  const ended = new Promise((resolve) => listener.once('error', resolve));
  for (let i = 0; i < 5; i++) await sender.query(burst(4000));
  expect((await ended).code).toBe('54000');
  expect(await scalar(sender, 'SELECT 1')).toBe(1);
});
