import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import workerThreads from 'node:worker_threads';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { ClientSocket } from '../../server/sockets/client-socket.ts';
import { Dispatcher } from '../../server/sockets/dispatcher.ts';
import { replyBytesMax, ReplyThread } from '../../server/sockets/reply-thread.ts';
import { scratch } from '../support/scratch.ts';
import { waitUntil } from '../support/wait.ts';

const server = createServer({ pauseOnConnect: true });
let thread;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  thread = new ReplyThread(expect.unreachable);
  await waitUntil('the thread runs', () => thread.hasRoom);
});

afterAll(async () => {
  await new Promise((resolve) => server.close(resolve));
  await thread.close();
});

async function pair() {
  const peer = connect(server.address().port, '127.0.0.1');
  const [accepted] = await once(server, 'connection');
  return { peer, socket: new ClientSocket(accepted).on('end', () => {}) };
}

test('replies keep their order when the peer stops reading, by whichever way they go', async () => {
  const { peer, socket } = await pair();
  const sent = [];
  const send = (via) => {
    const reply = Buffer.alloc(1 + ((sent.length * 7919) % replyBytesMax), sent.length);
    sent.push(Buffer.from(reply));
    socket.send(reply, reply.length, via);
    reply.fill(0);
  };
  while (socket.writableLength === 0) send(thread);
  const received = buffer(peer);
  for (let count = 0; count < 3000; count++) {
    send(count % 50 === 0 ? undefined : thread);
    if (count % 20 === 0) await setImmediate();
  }
  socket.settle();
  socket.end();
  expect((await received).equals(Buffer.concat(sent))).toBe(true);
  socket.destroy();
});

test('the rest of a reply goes out although nothing else is sent', async () => {
  const { peer, socket } = await pair();
  let unread = 0;
  for (let turn = 0; socket.writableLength === 0; turn++) {
    socket.send(Buffer.alloc(replyBytesMax), replyBytesMax, thread);
    unread += replyBytesMax;
    if (turn % 100 === 0) await setImmediate();
  }
  peer.on('data', (chunk) => (unread -= chunk.length));
  await expect.poll(() => unread).toBe(0);
  socket.destroy();
});

test("a closed socket's replies never reach the next one with its descriptor", async () => {
  const received = [];
  for (let id = 0; id < 100; id++) {
    const { peer, socket } = await pair();
    for (let count = 0; count < 200; count++) socket.send(Buffer.of(id), 1, thread);
    socket.destroy();
    received.push(buffer(peer));
  }
  for (const [id, bytes] of (await Promise.all(received)).entries()) {
    expect(bytes).toEqual(Buffer.alloc(200, id));
  }
});

test('a write to a file lands at its offset, and a failure is reported as such', async () => {
  const { directory, remove } = scratch('reply-thread');
  onTestFinished(remove);
  const path = join(directory, 'log');
  writeFileSync(path, '......');
  const write = async (flags, text) => {
    const file = await open(path, flags);
    const outcome = await new Promise((resolve) => {
      const done = (error, written) => resolve([error?.code, written]);
      expect(thread.tryWrite(file.fd, 2, Buffer.from(text), done)).toBe(true);
    });
    await file.close();
    return outcome;
  };
  expect(await write('r', 'no')).toEqual(['EBADF', 0]);
  expect(await write('r+', 'yes')).toEqual([undefined, 3]);
  expect(readFileSync(path, 'utf8')).toBe('..yes.');
});

test('a busy server carries on where it may not start a thread', async () => {
  const workers = vi.spyOn(workerThreads, 'Worker').mockImplementation(function refuse() {
    throw new Error('EAGAIN');
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    workers.mockRestore();
    syncBuiltinESMExports();
  });
  const dispatcher = new Dispatcher(pino({ enabled: false }));
  const flush = vi.fn();
  for (let turn = 0; turn < 1000; turn++) {
    for (let reply = 0; reply < 4; reply++) dispatcher.flushLater({ flush });
    await setImmediate();
  }
  expect(flush).toHaveBeenCalledTimes(4000);
  expect(dispatcher.thread).toBeUndefined();
});
