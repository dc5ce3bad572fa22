import { describe, expect, test } from 'vitest';
import { DeadlockError, LockTimeoutError } from '../../txn/errors.ts';
import { conflictMasks, LockMode } from '../../txn/lock-modes.ts';
import { sleep } from '../../txn/waits.ts';
import { LockNodes } from './lock-nodes.ts';

function threeSessions() {
  const cluster = new LockNodes();
  return { cluster, a: cluster.session('n1'), b: cluster.session('n2'), c: cluster.session('n3') };
}

describe('locks across nodes', () => {
  test('a weak lock sends nothing, yet holds off a strong one from another node', () => {
    const { cluster, a, b, c } = threeSessions();
    const { messages } = cluster.links;
    const target = { space: 'table', name: 't' };
    expect(b.node.locks.named.tryAcquire(b.owner, target, LockMode.rowExclusive)).toBe(true);
    expect(cluster.links.messages).toBe(messages);
    const alter = c.lock('t', 'accessExclusive');
    const select = a.lock('t', 'accessShare');
    b.commit();
    cluster.until(() => alter.state === 'done');
    expect(select.state).toBe('waiting');
    const { foreignReleases } = a.node.locks.named;
    c.commit();
    cluster.until(() => select.state === 'done');
    expect(a.node.locks.named.foreignReleases).toBe(foreignReleases + 1);
  });

  test('rivals get a lock in the order they came, wherever they are', () => {
    const { cluster, a, b, c } = threeSessions();
    b.lock('t', 'exclusive');
    const calls = [c.lock('t', 'exclusive'), a.lock('t', 'exclusive')];
    b.commit();
    cluster.run(20);
    expect(calls.map(({ state }) => state)).toEqual(['done', 'waiting']);
  });

  test.each([
    ['n1', 'n2', 'n3'],
    ['n1', 'n3', 'n3'],
    ['n2', 'n1', 'n3'],
    ['n3', 'n2', 'n1'],
  ])('behind a holder on %s and a waiter from %s, a reader on %s queues', (...names) => {
    const cluster = new LockNodes();
    const [holder, waiter, reader] = names.map((name) => cluster.session(name));
    // The reader's own node is in use too, so the waiter could not have taken it on the way.
    const neighbour = cluster.session(names[2]);
    for (const session of [holder, neighbour]) session.lock('t', 'accessShare');
    const alter = waiter.lock('t', 'accessExclusive');
    expect(reader.lock('t', 'accessShare', { wait: false }).value).toBe(false);
    const select = reader.lock('t', 'accessShare');
    expect([select.state, neighbour.lock('t', 'rowExclusive').state]).toEqual(['waiting', 'done']);
    for (const session of [holder, neighbour]) session.commit();
    cluster.until(() => alter.state === 'done');
    expect(select.state).toBe('waiting');
    waiter.commit();
    cluster.until(() => select.state === 'done');
    reader.commit();
    cluster.until(() => cluster.allLocks().length === 0);
  });

  test.each(['n1', 'n2', 'n3'])('a holder on %s passes a waiter only if it would wait', (name) => {
    const cluster = new LockNodes();
    const [first, holder, waiter] = ['n1', name, 'n2'].map((node) => cluster.session(node));
    for (const session of [first, holder]) session.lock('t', 'accessShare');
    waiter.lock('t', 'accessExclusive');
    const tryLock = (mode) => holder.lock('t', mode, { wait: false }).value;
    expect(['accessShare', 'rowExclusive', 'share'].map(tryLock)).toEqual([true, false, false]);
    expect(holder.lock('t', 'rowExclusive').state).toBe('done');
  });

  test.each(['cancelled', 'dead'])('readers go on when the waiter before them is %s', (fate) => {
    const { cluster, a, b, c } = threeSessions();
    a.lock('t', 'accessShare');
    const alter = b.lock('t', 'accessExclusive');
    const select = c.lock('t', 'accessShare');
    if (fate === 'dead') cluster.crash('n2');
    else alter.fiber.interrupt(new Error('cancel'));
    cluster.until(() => select.state === 'done');
    c.commit();
    cluster.run(200);
    const target = { space: 'table', name: 't' };
    expect(c.node.locks.named.tryAcquire(c.owner, target, LockMode.accessShare)).toBe(true);
  });

  test('a reader passes a waiter on another node where queueing would be a deadlock', () => {
    const { cluster, a, b, c } = threeSessions();
    a.lock('t', 'accessShare');
    c.lock('u', 'exclusive');
    const calls = [b.lock('t', 'accessExclusive'), a.lock('u', 'exclusive')];
    const select = c.lock('t', 'accessShare');
    cluster.until(() => select.state === 'done');
    c.commit();
    cluster.until(() => calls[1].state === 'done');
    a.commit();
    cluster.until(() => calls[0].state === 'done');
  });

  test('a lock is not busy because its release is still on the way', () => {
    const { cluster, a, c } = threeSessions();
    c.lock('t', 'accessExclusive');
    expect(a.lock('t', 'accessShare', { wait: false }).value).toBe(false);
    c.commit();
    expect(a.lock('t', 'accessShare', { wait: false }).value).toBe(true);
    expect(c.lock('t', 'accessExclusive', { wait: false }).value).toBe(false);
    expect(cluster.allLocks()).toHaveLength(1);
  });

  test('a timeout or a cancel leaves nothing in any table', () => {
    const { cluster, a, b, c } = threeSessions();
    c.lock('t', 'accessShare');
    expect(a.lock('t', 'accessExclusive', { timeoutMs: 10 }).state).toBe('LockTimeoutError');
    b.lock('t', 'accessExclusive', { scope: 'session' }).fiber.interrupt(new Error('cancel'));
    cluster.run(20);
    expect(cluster.allLocks()).toMatchObject([{ node: 'n3', sessionId: c.owner.id }]);
  });

  test('savepoints and counted session grants work on every node', () => {
    const { cluster, a } = threeSessions();
    const { named } = a.node.locks;
    const held = () => {
      cluster.run(20);
      return cluster
        .allLocks()
        .map(({ name }) => name)
        .toSorted()
        .join('');
    };
    a.lock('t', 'share');
    const mark = a.owner.mark();
    a.lock('u', 'share');
    a.lock('t', 'share');
    a.lock('v', 'share', { scope: 'session' });
    a.lock('v', 'share', { scope: 'session' });
    named.releaseTo(a.owner, mark);
    expect(held()).toBe('tttvvv');
    a.commit();
    named.releaseSessionGrant(a.owner, { space: 'table', name: 'v' }, LockMode.share);
    expect(held()).toBe('vvv');
    named.releaseSessionGrants(a.owner, 'table');
    expect(held()).toBe('');
  });

  test("a node's death frees its sessions' locks and nobody else's", () => {
    const { cluster, a, b, c } = threeSessions();
    a.lock('t', 'exclusive');
    b.lock('u', 'exclusive');
    cluster.crash('n1');
    const freed = c.lock('t', 'exclusive');
    cluster.until(() => freed.state === 'done', 6000);
    expect(c.lock('u', 'exclusive', { wait: false }).value).toBe(false);
  });

  test.each(['n1', 'n4'])('node %s honours locks from before it started', (name) => {
    const { cluster, b } = threeSessions();
    b.lock('t', 'accessExclusive');
    if (name === 'n1') cluster.crash(name);
    cluster.start(name);
    const select = cluster.session(name).lock('t', 'accessShare');
    cluster.run(1000);
    expect(select.state).toBe('waiting');
    b.commit();
    cluster.until(() => select.state === 'done');
  });

  test('a lost release is repaired', () => {
    const { cluster, a } = threeSessions();
    a.lock('t', 'exclusive');
    cluster.links.faults.loss = 1;
    a.commit();
    cluster.links.faults.loss = 0;
    cluster.until(() => cluster.allLocks().length === 0, 1000);
  });

  test('a strong lock fails in bounded time while a member is out of reach', () => {
    const { cluster, a } = threeSessions();
    cluster.links.cut('n1', 'n2');
    const call = a.lock('t', 'exclusive');
    cluster.until(() => call.state !== 'waiting');
    expect(call.state).toBe('UnavailableError');
  });
});

/** `b` and `c` each hold one table, and `b` waits for the other. */
function almostDeadlocked() {
  const { cluster, a, b, c } = threeSessions();
  b.lock('t', 'accessExclusive');
  c.lock('u', 'accessExclusive');
  const first = b.lock('u', 'accessShare');
  return { cluster, a, c, first, close: () => c.lock('t', 'accessShare') };
}

describe('deadlocks across nodes', () => {
  test('are broken as they form, with one victim', () => {
    const { cluster, c, first, close } = almostDeadlocked();
    expect(close().error.cycle.map(({ name }) => name)).toEqual(['t', 'u']);
    c.commit();
    cluster.until(() => first.state === 'done');
  });

  test("are broken after the detector's host has died", () => {
    const { cluster, first, close } = almostDeadlocked();
    expect(cluster.counter('host')).toEqual([1, 1, 1]);
    cluster.crash('n1');
    const calls = [first, close()];
    cluster.until(() => calls.some(({ error }) => error), 6000);
    cluster.run(500);
    expect(calls.map(({ state }) => state).toSorted()).toEqual(['DeadlockError', 'waiting']);
  });

  test('are broken when the host is alive but out of reach', () => {
    const { cluster, first, close } = almostDeadlocked();
    cluster.links.cut('n1', 'n3');
    const calls = [first, close()];
    cluster.until(() => calls.some(({ state }) => state === 'DeadlockError'), 10_000);
  });

  test('are broken after a switch of protocol under the waiters', () => {
    const { cluster, a, close } = almostDeadlocked();
    cluster.spawn(a.node.environment, a.node.locks.chooseDetectorVersion(1));
    cluster.run(300);
    expect(cluster.counter('protocol_version')).toEqual([1, 1, 1]);
    expect(close().state).toBe('DeadlockError');
  });

  test('a member that supports only V1 holds the cluster at V1 while it is there', () => {
    const cluster = new LockNodes();
    expect(cluster.counter('protocol_version')).toEqual([2, 2, 2]);
    cluster.start('n4', [1]);
    cluster.run(1500);
    expect(cluster.counter('protocol_version')).toEqual([1, 1, 1, 1]);
    cluster.crash('n4');
    cluster.until(() => cluster.counter('protocol_version').join() === '2,2,2');
  });

  test('a strong lock that is only partly taken steps back and aborts nobody', () => {
    const { cluster, a, c } = threeSessions();
    c.lock('t', 'accessShare');
    const alter = a.lock('t', 'accessExclusive');
    // On one node this upgrade would go ahead of the waiter.
    expect(c.lock('t', 'accessExclusive').state).toBe('done');
    c.commit();
    cluster.until(() => alter.state === 'done');
  });
});

test.each(Array.from({ length: Number(process.env.PROPERTY_RUNS ?? 12) }, (_, seed) => seed))(
  'seed %i never grants a conflict',
  (seed) => {
    const cluster = new LockNodes(seed);
    const { random, links } = cluster;
    let holds = [];
    let grants = 0;
    let stopping = false;
    function* client(session) {
      const { environment } = session.node;
      while (!stopping) {
        try {
          for (let count = random.integer(1, 3); count > 0; count--) {
            const [name, mode] = [random.pick(['t', 'u', 'v']), random.pick([0, 2, 2, 3, 4, 6, 7])];
            const options = { wait: random.chance(0.9), timeoutMs: random.pick([0, 0, 30]) };
            if (!(yield* session.acquire(name, mode, options))) continue;
            const rivals = holds.filter((hold) => hold.session !== session && hold.name === name);
            expect(rivals.some((hold) => conflictMasks[mode] & (1 << hold.mode))).toBe(false);
            holds.push({ session, name, mode });
            grants++;
            yield sleep(environment, random.delay(10));
          }
        } catch (error) {
          if (!(error instanceof DeadlockError || error instanceof LockTimeoutError)) throw error;
        }
        holds = holds.filter((hold) => hold.session !== session);
        session.commit();
        yield sleep(environment, random.delay(20));
      }
    }
    const clients = new Map();
    const connect = ({ name, environment }) =>
      clients.set(
        name,
        [1, 2].map(() => cluster.spawn(environment, client(cluster.session(name)))),
      );
    cluster.nodes.forEach(connect);
    links.faults.loss = random.pick([0, 0.005]);
    for (let round = 0; round < 4; round++) {
      cluster.run(400);
      const { name, environment, locks } = random.pick([...cluster.nodes.values()]);
      if (round === 1) {
        expect(clients.get(name).map(({ error }) => error)).toEqual([undefined, undefined]);
        cluster.crash(name);
        holds = holds.filter(({ session }) => session.node.name !== name);
        connect(cluster.start(name));
      } else if (round === 2) connect(cluster.start('n4'));
      else cluster.spawn(environment, locks.chooseDetectorVersion(random.pick([1, 2])));
    }
    links.faults.loss = 0;
    stopping = true;
    const calls = [...clients.values()].flat();
    cluster.until(() => calls.every(({ state }) => state !== 'waiting'));
    expect(calls.flatMap(({ error }) => error ?? [])).toEqual([]);
    cluster.until(() => cluster.allLocks().length === 0, 1000);
    expect(grants).toBeGreaterThan(30);
  },
);
