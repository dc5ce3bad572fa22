/** One contract for the simulated etcd and the real one. */
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { prefixSpan } from '../../engine/bytes.ts';
import { connectEtcd, type EtcdOptions } from '../../net/etcd.ts';
import { systemEnvironment } from '../../server/system-environment.ts';
import {
  keySpan,
  type Change,
  type Consensus,
  type ConsensusTransaction,
  type Operation,
} from '../../txn/cluster/consensus.ts';
import { Random } from '../simulation/random.ts';
import { SimulatedEtcd } from '../simulation/simulated-etcd.ts';
import { makeCertificate } from '../support/certificates.ts';
import { startEtcd, type RunningEtcd } from '../support/etcd.ts';
import { describeWith, temporaryDirectory } from '../support/suites.ts';
import { waitUntil } from '../support/wait.ts';

const quotaBytes = 16 * 2 ** 20;
const everything = { start: '', end: '\xff\xff' };
const put = (key: string, value = ''): Operation => ({ kind: 'put', key, value });
const read = (span = everything, options = {}): Operation => ({ kind: 'read', span, ...options });

// oxlint-disable-next-line typescript/no-explicit-any
const answer = (call: (done: (answer: unknown) => void) => void): Promise<any> => new Promise(call);
const run = (etcd: Consensus, transaction: ConsensusTransaction) =>
  answer((done) => etcd.transact(transaction, done));
const apply = (etcd: Consensus, ...operations: Operation[]) => run(etcd, { operations });
const works = async (etcd: Consensus) => (await apply(etcd, put('k'))).succeeded;

function simulated(): Consensus {
  const etcd = new SimulatedEtcd(systemEnvironment, new Random(1), { quotaBytes });
  return etcd.connect(systemEnvironment, 'client');
}

function connect(options: EtcdOptions): Consensus {
  const etcd = connectEtcd({ deadlineMs: 30_000, ...options });
  onTestFinished(() => etcd.close());
  return etcd;
}

function contract(open: () => Consensus): void {
  test('keys and values are any bytes, in order', async () => {
    const etcd = open();
    const bytes = String.fromCharCode(...Array(256).keys());
    const { revision } = await apply(etcd, put('\xfe', bytes), put('\x00'), put('\x80', 'v'));
    const { reads } = await apply(etcd, read(), read(everything, { limit: 2, keysOnly: true }));
    expect(reads[0]).toEqual([
      { key: '\x00', value: '', revision },
      { key: '\x80', value: 'v', revision },
      { key: '\xfe', value: bytes, revision },
    ]);
    expect(reads[1]).toEqual(['\x00', '\x80'].map((key) => ({ key, value: '', revision })));
  });

  test('of two writers on one revision the second fails, and learns why', async () => {
    const etcd = open();
    const claim = (value: string) =>
      run(etcd, {
        conditions: [{ kind: 'revision', key: 'head', revision: 0 }],
        operations: [put('head', value)],
        otherwise: [read(keySpan('head'))],
      });
    const { succeeded, revision } = await claim('first');
    expect(succeeded).toBe(true);
    expect(await claim('second')).toEqual({
      succeeded: false,
      revision,
      reads: [[{ key: 'head', value: 'first', revision }]],
    });
  });

  test('requests past the limits are refused whole', async () => {
    const etcd = open();
    const puts = (count: number) => Array.from({ length: count }, (_, index) => put(`${index}`));
    const refused = [
      puts(129),
      [put('a', 'x'.repeat(1.5 * 2 ** 20))],
      [put('a', 'x'.repeat(3 * 2 ** 20))],
      [put('a'), put('a')],
      [put('a'), { kind: 'delete', span: everything } as const],
    ];
    for (const operations of refused) {
      expect(await run(etcd, { operations })).toMatchObject({ failure: 'refused' });
    }
    expect((await apply(etcd, read())).reads).toEqual([[]]);
    const large = put('a', 'x'.repeat(1.5 * 2 ** 20 - 128 * 100));
    expect((await apply(etcd, large, ...puts(127))).succeeded).toBe(true);
  });

  test('a watch reports puts and deletions in its span', async () => {
    const etcd = open();
    const seen: Change[] = [];
    onTestFinished(etcd.watch(prefixSpan('w'), (changes) => seen.push(...changes)));
    await waitUntil(
      'the watch has begun',
      async () => (await apply(etcd, put('w'))) && seen.length,
    );
    const { revision } = await apply(etcd, put('x'), put('w1', 'v'));
    await apply(etcd, { kind: 'delete', span: keySpan('w1') });
    await expect
      .poll(() => seen.filter(({ key }) => key !== 'w'))
      .toEqual([
        { key: 'w1', value: 'v', revision },
        { key: 'w1', value: undefined, revision: revision + 1 },
      ]);
  });

  test('a full etcd takes reads and deletions, and puts again once reclaimed', async () => {
    const etcd = open();
    const { revision } = await apply(etcd, put('k'));
    const compact = (to: number) => answer((done) => etcd.compact(to, done));
    expect(await compact(revision + 1)).toMatchObject({ failure: 'refused' });
    const fill = async () => (await apply(etcd, put('k', 'x'.repeat(2 ** 20)))).failure;
    expect(await waitUntil('etcd is full', fill)).toBe('full');
    expect(await apply(etcd, put('small'))).toMatchObject({ failure: 'full' });
    expect((await apply(etcd, read(keySpan('k')))).reads[0]).toHaveLength(1);
    const full = await answer((done) => etcd.status(done));
    expect(full.usedBytes).toBeGreaterThan(quotaBytes / 2);

    const emptied = await apply(etcd, { kind: 'delete', span: everything });
    expect([await compact(emptied.revision), await compact(emptied.revision)]).toEqual([{}, {}]);
    expect(await answer((done) => etcd.reclaim(done))).toEqual({});
    expect(await works(etcd)).toBe(true);
    expect((await answer((done) => etcd.status(done))).usedBytes).toBeLessThan(quotaBytes / 4);
  });
}

function randomTransaction(random: Random, revision: number): ConsensusTransaction {
  const key = () => random.pick([...'abcdef']);
  const span = () => ({ start: key(), end: key() + '\x00' });
  const value = () => random.pick(['', 'x', 'y']);
  const some = <T>(make: () => T): T[] => Array.from({ length: random.integer(0, 2) }, make);
  const operation = (): Operation =>
    random.pick<Operation>([
      put(key(), value()),
      put(key(), value()),
      { kind: 'delete', span: keySpan(key()) },
      read(span(), { limit: random.integer(0, 3) }),
    ]);
  return {
    conditions: some(() =>
      random.chance(0.5)
        ? { kind: 'value', key: key(), value: value() }
        : { kind: 'revision', key: key(), revision: random.pick([0, revision]) },
    ),
    operations: [...some(operation), read()],
    otherwise: some(operation),
  };
}

describe('simulated etcd', () => contract(simulated));

describeWith(['etcd'], 'real etcd', () => {
  let server: RunningEtcd;
  let tests = 0;
  beforeAll(async () => void (server = await startEtcd({ quotaBytes })));
  afterAll(() => server.close());
  const open = () => connect({ urls: server.urls, prefix: `/${tests++}/` });

  test('random transactions give what the simulated etcd gives', async () => {
    const [real, model] = [open(), simulated()];
    const random = new Random(1);
    let revision = 1;
    for (let count = 0; count < 300; count++) {
      const transaction = randomTransaction(random, revision);
      const [actual, expected] = await Promise.all([
        run(real, transaction),
        run(model, transaction),
      ]);
      const comparable = expected.failure ? { ...expected, message: actual.message } : expected;
      expect(actual, JSON.stringify(transaction)).toEqual(comparable);
      revision = expected.revision ?? revision;
    }
  });

  contract(open);

  test('one failed call is enough to get past several members that hang', async () => {
    const silent = createServer((socket) => socket.resume().on('error', () => {}));
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void silent.close());
    const hung = `http://127.0.0.1:${(silent.address() as AddressInfo).port}`;
    const prefix = '/hung/';
    const etcd = connect({ urls: [hung, hung, ...server.urls], prefix, deadlineMs: 300 });
    let hasSeen = false;
    etcd.watch(everything, () => (hasSeen = true));
    expect(await apply(etcd, read())).toMatchObject({ failure: 'unavailable' });
    const writer = connect({ urls: server.urls, prefix });
    await waitUntil('the watch has moved', async () => (await works(writer)) && hasSeen);
  });
});

describeWith(['etcd'], 'three members', () => {
  test('calls fail in bounded time, are not resent, and move to a member that works', async () => {
    const server = await startEtcd({ members: 3 });
    onTestFinished(() => server.close());
    const etcd = connect({ urls: server.urls, deadlineMs: 1000 });
    const seen: string[] = [];
    etcd.watch(everything, (changes) => seen.push(...changes.map(({ key }) => key)));

    server.signal(0, 'SIGSTOP');
    expect(await apply(etcd, put('once'))).toMatchObject({ failure: 'unavailable' });
    await waitUntil('the watch has moved', async () => (await works(etcd)) && seen.includes('k'));
    const found = await waitUntil('a read', async () => (await apply(etcd, read())).reads);
    expect(found[0].map(({ key }: Change) => key)).toEqual(['k']);

    await server.kill(1);
    for (const _ of server.urls) expect(await works(etcd)).toBeUndefined();
    server.signal(0, 'SIGCONT');
    await waitUntil('the majority is back', () => works(etcd));
  });
});

describeWith(['etcd', 'openssl'], 'TLS', () => {
  test("etcd's certificate is checked", async () => {
    const { pem, ...files } = makeCertificate(temporaryDirectory());
    const server = await startEtcd({ tls: { ...files, client: pem } });
    onTestFinished(() => server.close());
    expect(await works(connect({ urls: server.urls, tls: pem }))).toBe(true);
    const { message } = await apply(connect({ urls: server.urls }), put('k'));
    expect(message).toMatch(/self.signed certificate/);
  });
});
