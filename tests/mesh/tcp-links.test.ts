import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { encodeFrames, FrameReader } from '../../net/rpc/frames.ts';
import { listenForPeers, type PeerListenerOptions } from '../../net/rpc/tcp-links.ts';
import { makeCertificate } from '../support/certificates.ts';
import { freePorts } from '../support/ports.ts';
import { describeWith, temporaryDirectory } from '../support/suites.ts';
import { waitUntil } from '../support/wait.ts';

const secret = 'correct horse battery staple';

/** A node that sends back whatever it gets. */
async function echoNode(options: Partial<PeerListenerOptions> = {}) {
  const received: unknown[] = [];
  const warnings: string[] = [];
  const log = { warn: (message: string) => void warnings.push(message) };
  const links = await listenForPeers({ host: '127.0.0.1', port: 0, secret, log, ...options });
  onTestFinished(() => links.close());
  links.accept((link) => ({
    onMessage: (message) => received.push(message) && link.send(message),
    onClose: (reason) => warnings.push(reason),
  }));
  const dial = (address: string, ...messages: unknown[]) => {
    const echoes: unknown[] = [];
    let onClose = (_reason: string, _opened: boolean): void => {};
    const closed = new Promise((resolve) => (onClose = (...outcome) => resolve(outcome)));
    const link = links.connect(address, { onMessage: (echo) => echoes.push(echo), onClose });
    for (const message of messages) link.send(message);
    return { link, echoes, closed };
  };
  return { links, address: links.address, received, warnings, dial };
}

/** Passes connections on to `port`, and records what the dialler writes. */
async function relay(port: number) {
  const written: Buffer[] = [];
  const server = createServer((socket) => {
    const upstream = connect(port, '127.0.0.1').on('error', () => {});
    socket.on('data', (chunk) => written.push(chunk)).on('error', () => upstream.destroy());
    socket.pipe(upstream).pipe(socket);
    onTestFinished(() => void socket.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { address: `127.0.0.1:${(server.address() as AddressInfo).port}`, written };
}

test('frames give back their messages wherever the stream is cut', () => {
  const message = fc.record({ text: fc.string({ unit: 'binary' }), none: fc.constant(undefined) });
  const batches = fc.array(fc.array(message, { minLength: 1 }));
  fc.assert(
    fc.property(batches, fc.integer({ min: 1, max: 99 }), (sent, step) => {
      const stream = Buffer.concat(sent.flatMap((batch) => encodeFrames(batch, 200)));
      const reader = new FrameReader(200);
      const read: unknown[] = [];
      for (let at = 0; at < stream.length; at += step) {
        read.push(...reader.push(stream.subarray(at, at + step)));
      }
      expect(read).toEqual(sent.flat());
    }),
    { seed: 1 },
  );
});

test('messages arrive whole and in order, and the secret stays at home', async () => {
  const [a, b] = [await echoNode(), await echoNode()];
  const { address, written } = await relay(b.links.port);
  const messages = [{ key: '\x00\xff', limit: Infinity }, '\xe9'.repeat(3e6), ...Array(999).keys()];
  const { echoes } = a.dial(address, ...messages);
  await waitUntil('all is echoed', () => echoes.length === messages.length);
  expect(echoes).toEqual(messages);
  expect(Buffer.concat(written).includes(secret)).toBe(false);
});

test('messages that can wait keep their order, and leave also when no other follows', async () => {
  const [a, b] = [await echoNode(), await echoNode()];
  const { link, echoes } = a.dial(b.address, 0);
  await waitUntil('the link is open', () => echoes.length === 1);
  link.send(1, true);
  link.send(2);
  await waitUntil('both are echoed', () => echoes.length === 3);
  link.send(3, true);
  link.send(4, true);
  await waitUntil('all are echoed', () => echoes.length === 5);
  expect(echoes).toEqual([0, 1, 2, 3, 4]);
});

test('a recorded conversation does not open a link again', async () => {
  const [a, b] = [await echoNode(), await echoNode()];
  const { address, written } = await relay(b.links.port);
  const { echoes } = a.dial(address, 'once');
  await waitUntil('it is echoed', () => echoes.length);
  const socket = connect(b.links.port, '127.0.0.1').on('error', () => {});
  socket.resume().write(Buffer.concat(written));
  await waitUntil('it is turned away', () => b.warnings.length);
  expect(b.received).toEqual(['once']);
});

test('a node with another secret is told so, and nothing passes', async () => {
  const [a, b] = [await echoNode({ secret: 'something else' }), await echoNode()];
  expect(await a.dial(b.address, 'hello').closed).toEqual([
    'it has another LATCHKEY_CLUSTER_SECRET',
    false,
  ]);
  await expect.poll(() => b.warnings[0]).toMatch(/turned away .* LATCHKEY_CLUSTER_SECRET/);
  expect(b.received).toEqual([]);
});

test('a listener that cannot prove the secret is sent nothing', async () => {
  const a = await echoNode();
  let heard = '';
  const server = createServer((socket) => {
    socket.on('data', (chunk) => (heard += chunk)).on('error', () => {});
    socket.write(Buffer.alloc(64));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { closed } = a.dial(`127.0.0.1:${(server.address() as AddressInfo).port}`, 'private');
  expect(await closed).toEqual([expect.stringMatching(/SECRET/), false]);
  await once(server.close(), 'close');
  expect(heard).not.toContain('private');
});

test('a client of another protocol is turned away', async () => {
  const node = await echoNode();
  const socket = connect(node.links.port, '127.0.0.1').on('error', () => {});
  socket.resume().write('GET / HTTP/1.1\r\n\r\n');
  await expect.poll(() => node.warnings[0]).toMatch(/no Latchkey node/);
});

test('a link says whether it had opened when it broke', async () => {
  const [a, b] = [await echoNode(), await echoNode()];
  const [port] = await freePorts(1);
  expect(await a.dial(`127.0.0.1:${port}`).closed).toEqual([
    expect.stringMatching(/ECONNREFUSED/),
    false,
  ]);
  const { echoes, closed } = a.dial(b.address, 'hello');
  await waitUntil('it is echoed', () => echoes.length);
  await b.links.close();
  expect(await closed).toEqual([expect.any(String), true]);
});

test('frames and queues are bounded', async () => {
  const roomy = await echoNode();
  const limits = { frameBytesMax: 1000, earlyMessagesMax: 3 };
  const strict = await echoNode({ limits });
  const large = 'x'.repeat(2000);
  await roomy.dial(strict.address, large).closed;
  await expect.poll(() => strict.warnings[0]).toMatch(/frame of \d+ bytes is too large/);
  expect(await strict.dial(roomy.address, large).closed).toContainEqual(
    expect.stringMatching(/too large to send/),
  );
  expect(await strict.dial(roomy.address, 1, 2, 3, 4).closed).toContain('it is slow to connect');
  const hasty = await echoNode({ limits: { queuedBytesMax: 1000 } });
  expect(await hasty.dial(roomy.address, 'x'.repeat(3e7)).closed).toContain('it does not keep up');
});

describeWith(['openssl'], 'TLS', () => {
  test('hides the traffic, and checks certificate and secret', async () => {
    const tls = makeCertificate(temporaryDirectory()).pem;
    const [a, b] = [await echoNode({ tls }), await echoNode({ tls })];
    const { address, written } = await relay(b.links.port);
    const { echoes } = a.dial(address, 'private');
    await expect.poll(() => echoes).toEqual(['private']);
    expect(Buffer.concat(written).includes('private')).toBe(false);

    const refusal = async (options: Partial<PeerListenerOptions>) =>
      ((await (await echoNode(options)).dial(b.address, 'no').closed) as string[])[0];
    const foreign = makeCertificate(temporaryDirectory()).pem;
    expect(await refusal({ tls: foreign })).toMatch(/certificate/);
    expect(await refusal({ tls, secret: 'something else' })).toMatch(/SECRET/);
    expect(await refusal({})).toMatch(/TLS/);
    const plain = await echoNode();
    expect(await a.dial(plain.address).closed).toEqual([expect.stringMatching(/TLS/), false]);
    expect(b.received).toEqual(['private']);
  });
});
