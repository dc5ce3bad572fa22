/** What SQL can see of a real cluster and do to it, and what reaches sessions on other nodes. */
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { backendPid, connect, failure, rows, scalar } from '../support/clients.ts';
import { startCluster } from '../support/cluster.ts';
import { describeWith } from '../support/suites.ts';
import { waitUntil } from '../support/wait.ts';

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

describeWith(['etcd'], 'a cluster, through SQL', () => {
  let cluster;
  let ids;

  beforeAll(async () => {
    cluster = await startCluster({ args: () => ['--range-bytes=1048576'] });
    ids = await Promise.all([0, 1, 2].map((index) => cluster.nodeId(index)));
  });
  afterAll(() => cluster?.close());

  async function client(index) {
    const connected = await connect(cluster.url(index));
    onTestFinished(() => connected.end());
    return connected;
  }

  test('roles and privileges hold on every node as soon as they are acknowledged', async () => {
    const admin = await client(0);
    await admin.query(`CREATE USER guest; CREATE TABLE guarded (id int PRIMARY KEY);
      GRANT SELECT ON guarded TO guest`);
    await admin.query("SELECT latchkey.split_range('guarded', 7)");
    const guest = await connect(cluster.url(1).replace('//postgres', '//guest'));
    onTestFinished(() => guest.end());
    const start = "SELECT start_key FROM latchkey.ranges WHERE table_name = 'guarded'";
    await waitUntil('the split is known', async () => (await rows(guest, start)).length > 0);
    expect(await scalar(guest, start)).toBe('(id)=(7)');
    await guest.query('TABLE guarded');
    await admin.query('REVOKE SELECT ON guarded FROM guest');
    expect((await failure(guest.query('TABLE guarded'))).code).toBe('42501');
    expect(await scalar(guest, start)).toBeNull();
    for (const call of [
      `pg_terminate_backend(${await backendPid(admin)})`,
      'latchkey.merge_range(1)',
    ]) {
      expect((await failure(guest.query(`SELECT ${call}`))).code).toBe('42501');
    }
    await admin.query('ALTER ROLE guest NOLOGIN');
    const refused = connect(cluster.url(2).replace('//postgres', '//guest'));
    expect((await failure(refused)).code).toBe('28000');
    await admin.query("SELECT latchkey.merge_range(latchkey.range_of('guarded', 6))");
  });

  test('ranges are split, moved and merged, and keys stay unique across them', async () => {
    const [first, second] = [await client(0), await client(1)];
    await first.query('CREATE TABLE t (a int, b text, u int UNIQUE, PRIMARY KEY (a, b))');
    const id = await scalar(first, "SELECT latchkey.split_range('t', 50)");
    const next = await scalar(second, "SELECT latchkey.split_range('t_u_key')");
    await second.query('SELECT latchkey.move_lease($1, $2), latchkey.move_lease($3, $4)', [
      id,
      ids[2],
      next,
      ids[1],
    ]);
    const listed =
      'SELECT table_name, index_name, start_key FROM latchkey.ranges WHERE range_id = $1';
    expect(await rows(second, listed, [id])).toEqual([['t', 't_pkey', '(a)=(50)']]);
    expect(await scalar(second, "SELECT latchkey.range_of('t', 50, 'x')")).toBe(id);
    expect(await scalar(second, "SELECT latchkey.range_of('t', 49)")).not.toBe(id);

    await first.query("INSERT INTO t SELECT n, 'x', n FROM generate_series(1, 100) n");
    const insert = (values) => failure(first.query(`INSERT INTO t VALUES ${values}`));
    expect((await insert("(200, 'x', 200), (70, 'x', 201)")).constraint).toBe('t_pkey');
    expect((await insert("(200, 'x', 200), (201, 'x', 70)")).constraint).toBe('t_u_key');
    expect((await insert("(200, 'x', 200), (200, 'x', 201)")).constraint).toBe('t_pkey');
    expect((await insert("(200, 'x', 200), (201, 'x', 200)")).constraint).toBe('t_u_key');

    await second.query('SELECT latchkey.merge_range($1)', [id]);
    expect(await rows(second, listed, [next])).toEqual([]);
    expect(await scalar(second, 'SELECT count(*)::int FROM t WHERE u > 0')).toBe(100);
    const code = async (call) => (await failure(first.query(`SELECT latchkey.${call}`))).code;
    expect(await code(`merge_range(${id})`)).toBe('22023');
    expect(await code(`move_lease(${id}, 99)`)).toBe('42704');
    expect(await code(`remove_node(${ids[0]})`)).toBe('55006');
  });

  test('ranges split as they grow, spread to a new node, and leave it when it is removed', async () => {
    const first = await client(0);
    await first.query('CREATE TABLE big (id int PRIMARY KEY, filler text)');
    await first.query(
      "INSERT INTO big SELECT n, repeat('x', 5000) FROM generate_series(1, 1000) n",
    );
    await waitUntil('the table has split', () =>
      scalar(first, "SELECT count(*) >= 4 FROM latchkey.ranges WHERE table_name = 'big'"),
    );
    await cluster.start(3);
    const added = await cluster.nodeId(3);
    const node = 'SELECT state, replicas FROM latchkey.nodes WHERE node_id = $1';
    await waitUntil('it has replicas', async () => (await rows(first, node, [added]))[0]?.[1] > 1);
    await first.query('SELECT latchkey.remove_node($1)', [added]);
    await expect.poll(() => rows(first, node, [added])).toEqual([['removed', 0]]);
    await cluster.replicated();
    expect(await scalar(first, 'SELECT sum(length(filler))::int FROM big')).toBe(5_000_000);
  });

  test('a session is cancelled and terminated from another node', async () => {
    const [sleeper, neighbour, other] = [await client(1), await client(1), await client(2)];
    const pid = await backendPid(sleeper);
    const sleep = failure(sleeper.query('SELECT pg_sleep(1e6)'));
    await waitUntil('it sleeps', () =>
      scalar(neighbour, "SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = $1", [
        pid,
      ]),
    );
    expect(await scalar(other, 'SELECT pg_cancel_backend($1)', [pid])).toBe(true);
    expect((await sleep).code).toBe('57014');
    expect(await scalar(other, 'SELECT pg_terminate_backend($1, 30000)', [pid])).toBe(true);
    expect(await scalar(other, 'SELECT pg_cancel_backend($1)', [pid])).toBe(false);
  });

  test('notifications cross nodes, and a listener is told when some may be lost', async () => {
    const [listener, sender] = [await client(0), await client(2)];
    const heard = [];
    listener.on('notification', ({ payload }) => heard.push(payload));
    await listener.query('LISTEN news');
    await sender.query("BEGIN; CREATE TABLE n (); NOTIFY news, 'é😀'; COMMIT; NOTIFY news, 'two'");
    await sender.query(
      "SELECT pg_notify('news', n || repeat('.', 7000)) FROM generate_series(1, 1000) n",
    );
    await waitUntil('all have come', () => heard.length === 1002);
    expect(heard.slice(0, 2)).toEqual(['é😀', 'two']);

    const ended = new Promise((resolve) => listener.once('error', resolve));
    await cluster.nodes[2].kill('SIGKILL');
    expect((await ended).message).toContain('notifications from another node');
  });
});
