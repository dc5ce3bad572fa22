/** A busy server holds requests until the end of the turn. Clients must not be able to tell. */
import { serialize } from 'pg-protocol';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Dispatcher } from '../../server/sockets/dispatcher.ts';
import { idle, RawClient, run } from '../protocol/raw-client.ts';
import { scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

async function busyClients(count) {
  vi.spyOn(Dispatcher.prototype, 'isBusy', 'get').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  const database = await server.database();
  const opening = Array.from({ length: count }, () => RawClient.open(database.url));
  return { database, clients: await Promise.all(opening) };
}

test('each client gets its own answers, however its requests are cut', async () => {
  const { clients } = await busyClients(100);
  const converse = async (client, id) => {
    for (const length of [1, 900, 5000, 70_000]) {
      const value = String(id).padEnd(length, 'x');
      const request = Buffer.concat([...run('SELECT $1::text', [value]), serialize.sync()]);
      const cut = (id * 13) % request.length;
      await new Promise((resolve) => client.socket.write(request.subarray(0, cut), resolve));
      expect(await client.ask(request.subarray(cut))).toEqual(
        expect.arrayContaining([`dataRow ${value}`, idle]),
      );
    }
  };
  await Promise.all(clients.map(converse));
});

test('a request is served although the client hangs up right after it', async () => {
  const { database, clients } = await busyClients(20);
  const observer = await database.connect();
  await observer.query('CREATE TABLE t (id int)');
  for (const { socket } of clients) socket.end(serialize.query('INSERT INTO t VALUES (1)'));
  await Promise.all(clients.map((client) => client.until('closed')));
  expect(await scalar(observer, 'SELECT count(*)::int FROM t')).toBe(20);
});

test('a request that comes just after the others were served is not left waiting', async () => {
  vi.spyOn(Dispatcher.prototype, 'isBusy', 'get').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  const dispatcher = new Dispatcher(pino({ level: 'silent' }));
  const hold = (serveHeld) => dispatcher.hold({ serveHeld, flush() {} }, Buffer.from('x'), 1);
  const late = vi.fn();
  hold(() => process.nextTick(hold, late));
  await vi.waitFor(() => expect(late).toHaveBeenCalledOnce());
});
