import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serialize } from 'pg-protocol';
import {
  afterAll,
  beforeAll,
  describe,
  expect,
  onTestFailed,
  onTestFinished,
  test,
  vi,
} from 'vitest';
import { RawClient } from '../protocol/raw-client.ts';
import { launch } from '../server/command.ts';
import {
  backendPid,
  connect,
  databaseUrl,
  failure,
  rows,
  scalar,
  withClient,
} from '../support/clients.ts';
import { LocalCluster, startCluster } from '../support/cluster.ts';
import { spawnLatchkey } from '../support/latchkey-process.ts';
import { makeCertificate } from '../support/certificates.ts';
import { describeWith } from '../support/suites.ts';
import { waitUntil, waitUntilBlocked } from '../support/wait.ts';

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

describeWith(['etcd', 'openssl'], 'a cluster', () => {
  describe('that is healthy, with skewed clocks and TLS between nodes', () => {
    let directory: string;
    let tls: string[];
    let cluster: LocalCluster;
    beforeAll(async () => {
      directory = mkdtempSync(join(tmpdir(), 'latchkey-certificate-'));
      const { certFile, keyFile } = makeCertificate(directory);
      tls = [`--cluster-ca=${certFile}`, `--cluster-cert=${certFile}`, `--cluster-key=${keyFile}`];
      cluster = await startCluster({
        skewsMs: [30, 0, -30],
        args: () => [...tls, '--http-port=0'],
      });
    });
    afterAll(async () => {
      await cluster?.close();
      rmSync(directory, { recursive: true });
    });

    async function clients() {
      const all = await Promise.all([0, 1, 2].map((index) => connect(cluster.url(index))));
      onTestFinished(async () => void (await Promise.all(all.map((client) => client.end()))));
      return all;
    }

    async function spreadTable(name: string) {
      await cluster.query(0, `CREATE TABLE ${name} (id int PRIMARY KEY, n int)`);
      await cluster.query(1, `INSERT INTO ${name} VALUES (0, 0), (1, 0), (2, 0)`);
      await cluster.spread(name, [0, 1, 2]);
    }

    test('shows DDL and sequences through every node', async () => {
      const all = await clients();
      await all[0].query('CREATE TABLE things (id serial PRIMARY KEY)');
      for (const [index, client] of all.entries()) {
        await client.query(`ALTER TABLE things ADD c${index} int DEFAULT ${index}`);
        for (const other of all) await other.query(`INSERT INTO things (c${index}) VALUES (7)`);
      }
      expect(await rows(all[0], 'SELECT count(DISTINCT id), sum(c2) FROM things')).toEqual([
        ['9', '33'],
      ]);
      expect(new Set(await Promise.all(all.map(backendPid))).size).toBe(3);
    });

    test('shows each acknowledged commit to the next read, whatever its shape', async () => {
      await spreadTable('fresh');
      const all = await clients();
      const reads = [
        'SELECT n FROM fresh WHERE id = 2',
        'SELECT max(n) FROM fresh',
        'SELECT b.n FROM fresh a, fresh b WHERE a.id = 0 AND b.id = 2',
        'SELECT (SELECT n FROM fresh WHERE id = 2) FROM fresh WHERE id = 1',
        'SELECT n FROM fresh WHERE id IN (1, 2) ORDER BY n DESC',
      ];
      for (let n = 1; n <= 90; n++) {
        await all[n % 3].query(`UPDATE fresh SET n = ${n} WHERE id = 2 OR id = ${n % 2 ? 0 : 2}`);
        expect(await scalar(all[Math.floor(n / 3) % 3], reads[n % reads.length])).toBe(n);
      }
    });

    test('shows its clock samples and its window, and the wall clock in now()', async () => {
      const [client] = await clients();
      const others = `SELECT clock_offset_ms - round_trip_ms, clock_offset_ms + round_trip_ms, sample_age_ms
        FROM latchkey.nodes WHERE NOT is_self ORDER BY node_id = ${await cluster.nodeId(2)}`;
      const samples = await rows(client, others);
      for (const [index, offsetMs] of [-30, -60].entries()) {
        const [least, most, ageMs] = samples[index].map(Number);
        // A node's physical time starts from a wall clock that counts whole milliseconds.
        expect([least < offsetMs + 5, most > offsetMs - 5, ageMs >= 0]).toEqual([true, true, true]);
      }
      const self = 'SELECT window_ms < 500, clock_violations = 0 FROM latchkey.nodes WHERE is_self';
      await expect.poll(() => rows(client, self)).toEqual([[true, true]]);
      // The hybrid clock of the slowest node has long since been pulled 60 ms ahead of this.
      const [[now]] = await cluster.query(2, 'SELECT now()');
      expect(Number(now)).toBeLessThanOrEqual(Date.now() - 29);
    });

    test('checks foreign keys against parents on every node', async () => {
      const [writer, rival] = await clients();
      await writer.query(`CREATE TABLE parent (id int PRIMARY KEY, code int UNIQUE);
        INSERT INTO parent SELECT n, -n FROM generate_series(0, 29) n;
        CREATE TABLE child (id int REFERENCES parent, code int REFERENCES parent (code))`);
      await cluster.spread('parent', [0, 10, 20]);
      const insert = (last: number, code = '-n') =>
        `INSERT INTO child SELECT n, ${code} FROM generate_series(1, ${last}) n`;
      expect((await failure(writer.query(insert(30)))).detail).toContain('(id)=(30)');
      expect((await failure(writer.query(insert(29, '-n - 1')))).detail).toContain('(code)=(-30)');

      await writer.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 FROM parent');
      await rival.query('INSERT INTO parent VALUES (30, -30)');
      expect((await failure(writer.query(insert(30)))).code).toBe('23503');
      await writer.query(`ROLLBACK; BEGIN; ${insert(30)}`);
      const free = 'SELECT id FROM parent FOR UPDATE SKIP LOCKED';
      expect(await rows(rival, free)).toEqual([[0]]);

      await writer.query('ROLLBACK');
      const writerId = await backendPid(writer);
      await rival.query('BEGIN; DELETE FROM parent WHERE id = 25');
      const waiting = failure(writer.query(insert(30)));
      await waitUntilBlocked(rival, writerId);
      await rival.query('COMMIT');
      expect((await waiting).detail).toContain('(id)=(25)');
    });

    test.each([1, 2])(
      'breaks a deadlock that spans three nodes with protocol V%i',
      async (version) => {
        const ring = `ring${version}`;
        await spreadTable(ring);
        const all = await clients();
        await all[0].query('SELECT latchkey.set_detector_version($1)', [version]);
        const inUse = `SELECT value = ${version} FROM latchkey.detector_counters WHERE name = 'protocol_version'`;
        for (const client of all) await waitUntil('it has switched', () => scalar(client, inUse));
        const update = (id: number) => `UPDATE ${ring} SET n = n + 1 WHERE id = ${id % 3}`;
        for (const [index, client] of all.entries()) await client.query(`BEGIN; ${update(index)}`);
        const outcomes = await Promise.all(
          all.map((client, index) =>
            client.query(`${update(index + 1)}; COMMIT`).then(
              () => 'ok',
              ({ code }) => code,
            ),
          ),
        );
        expect(outcomes.sort()).toEqual(['40P01', 'ok', 'ok']);
        expect(await cluster.query(0, `SELECT sum(n) FROM ${ring}`)).toEqual([['4']]);
      },
    );

    test('shows through any node whom a session waits for', async () => {
      await spreadTable('queue');
      const [holder, waiter, observer] = await clients();
      const [holderId, waiterId] = [await backendPid(holder), await backendPid(waiter)];
      await holder.query('BEGIN; DELETE FROM queue WHERE id = 0');
      const waiting = waiter.query('DELETE FROM queue WHERE id = 0');
      await waitUntilBlocked(observer, waiterId);
      expect(await scalar(observer, 'SELECT pg_blocking_pids($1)', [waiterId])).toEqual([holderId]);
      const page = await waitUntil('the page is named', () =>
        /http:\S+/.exec(cluster.nodes[2].output()),
      );
      const headers = { authorization: `Basic ${btoa('postgres:')}` };
      const status = await (await fetch(`${page[0]}status.json`, { headers })).json();
      expect(status.queues).toMatchObject([
        { subject: 'queue (id)=(0)', holders: [{ pid: holderId }], waiters: [{ pid: waiterId }] },
      ]);
      expect([status.sessions.length, status.nodes.length]).toEqual([2, 3]);
      await holder.query('COMMIT');
      expect((await waiting).rowCount).toBe(0);
    });

    test('holds advisory and table locks everywhere', async () => {
      const [holder, other] = await clients();
      await holder.query('CREATE TABLE guarded (n int)');
      await holder.query('SELECT pg_advisory_lock(1); BEGIN; SELECT * FROM guarded');
      expect(await scalar(other, 'SELECT pg_try_advisory_lock(1)')).toBe(false);
      expect((await failure(other.query('SET lock_timeout = 50; DROP TABLE guarded'))).code).toBe(
        '55P03',
      );
      await holder.end();
      await other.query('SELECT pg_advisory_lock(1); DROP TABLE guarded');
    });

    test('takes a cancel request at any node', async () => {
      const client = await RawClient.open(cluster.url(0));
      await client.ask(serialize.query(''), serialize.query('SELECT pg_sleep(1000)'));
      await new RawClient(cluster.nodes[1].port).ask(
        serialize.cancel(client.processId, client.secretKey),
      );
      expect((await client.ask()).at(-2)).toContain('57014');
    });

    test('turns away a node with another secret', async () => {
      const flags = ['--ephemeral', '--port=0', '--cluster-port=0', `--etcd=${cluster.etcd.urls}`];
      const env = { LATCHKEY_CLUSTER_SECRET: 'not the secret of this cluster' };
      const stranger = launch(process.execPath, ['dist/server/cli.js', 'start', ...flags, ...tls], {
        env,
      });
      await waitUntil('it is turned away', () =>
        cluster.output().includes('another LATCHKEY_CLUSTER_SECRET'),
      );
      expect(await stranger.stop('SIGINT')).toMatchObject({ code: 0, stdout: '' });
      expect(cluster.output()).not.toContain(cluster.secret);
      expect(await cluster.query(1, 'CREATE TABLE unharmed AS SELECT 7')).toEqual([]);
    });

    test('has the leases of a node before that node has stopped', async () => {
      await spreadTable('handed');
      const leaving = await cluster.nodeId(1);
      onTestFailed(() => console.error(cluster.output()));
      await cluster.nodes[1].kill('SIGTERM');
      expect(cluster.nodes[1].output()).toMatch(/"msg":"stopped"}\n$/);
      await waitUntil('the lease has moved', async () => {
        const held = await cluster.query(
          0,
          `SELECT 1 FROM latchkey.ranges WHERE lease_node = ${leaving}`,
        );
        return held.length === 0;
      });
      expect(cluster.output()).not.toContain('took over the lease');
      expect(await cluster.query(2, 'UPDATE handed SET n = 1 RETURNING n')).toHaveLength(3);
      await cluster.start(1);
      expect(await cluster.nodeId(1)).toBe(leaving);
      expect(await cluster.query(1, 'SELECT sum(n) FROM handed')).toEqual([['3']]);
    });
  });

  test('grows out of a lone node, and takes no second set of data', async () => {
    const cluster = await LocalCluster.create();
    onTestFinished(() => cluster.close());
    for (const index of [0, 2]) {
      const lone = await spawnLatchkey({ dataDirectory: cluster.directory(index) });
      await withClient(databaseUrl(lone), (client) =>
        client.query('CREATE TABLE kept AS SELECT generate_series(1, 10000) n'),
      );
      await lone.kill('SIGKILL');
    }
    await cluster.start(0);
    await cluster.start(1);
    expect(await cluster.query(1, 'SELECT count(*) FROM kept')).toEqual([['10000']]);
    await expect(cluster.start(2)).rejects.toThrow(/code 1 .*\n.*data/s);

    await cluster.nodes[1].kill('SIGTERM');
    await expect(spawnLatchkey({ dataDirectory: cluster.directory(1) })).rejects.toThrow(
      /code 1 .*\n.*cluster/s,
    );
  });

  test('is started and stopped by npm run cluster, with one password for all nodes', async () => {
    const script = launch(process.execPath, ['--import=tsx', 'scripts/cluster.ts', '--port=0']);
    const stdout = await script.printed('latchkey.ranges');
    const password = readFileSync(/cat '(.*)'/.exec(stdout)![1], 'utf8').trim();
    const nodes = [...stdout.matchAll(/postgres@(\S+) +# node (\d), process (\d+)/g)];
    expect(nodes).toHaveLength(3);
    for (const [, place, id] of nodes) {
      const self = 'SELECT node_id FROM latchkey.nodes WHERE is_self';
      expect(
        await withClient(`postgres://postgres:${password}@${place}`, (client) =>
          scalar(client, self),
        ),
      ).toBe(Number(id));
    }
    expect((await script.stop('SIGINT')).code).toBe(0);
    for (const [, , , pid] of nodes) expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH');
  });
});
