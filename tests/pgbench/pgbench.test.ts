import { afterAll, beforeAll, expect, test } from 'vitest';
import { databaseUrl, scalar, withClient } from '../support/clients.ts';
import { spawnLatchkey } from '../support/latchkey-process.ts';
import { initializePgbench, runBuiltin, runPgbench } from '../support/pgbench.ts';
import { describeWith } from '../support/suites.ts';

describeWith(['pgbench'], 'pgbench', () => {
  let server, url;
  beforeAll(async () => {
    server = await spawnLatchkey();
    url = databaseUrl(server);
    await initializePgbench(url, ['--scale=1']);
  });
  afterAll(() => server?.close());

  const query = (text) => withClient(url, (client) => scalar(client, text));

  test('loads every account', async () => {
    expect(await query('SELECT count(DISTINCT aid) FROM pgbench_accounts')).toBe('100000');
  });

  for (const script of ['tpcb-like', 'simple-update', 'select-only'] as const) {
    test.for(['simple', 'extended', 'prepared'])(`${script} in %s mode`, async (mode) => {
      const args = [`--protocol=${mode}`, '--client=8', '--transactions=50', '--random-seed=1'];
      expect((await runBuiltin(url, script, args)).transactions).toBe(400);
    });
  }

  test.for(['READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE'])(
    'a hot row loses no update under %s',
    async (level) => {
      const balance = 'SELECT bbalance FROM pgbench_branches';
      const before = await query(balance);
      const script = `BEGIN ISOLATION LEVEL ${level};
        UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1;
        COMMIT;`;
      const tries = level === 'READ COMMITTED' ? 1 : 1000;
      await runPgbench(url, ['--client=16', '--transactions=10', `--max-tries=${tries}`], script);
      expect(await query(balance)).toBe(before + 160);
    },
  );

  test('initializes again, generating rows in the server and adding foreign keys', async () => {
    await initializePgbench(url, ['--init-steps=dtGvpf']);
    const args = ['--client=8', '--transactions=50'];
    expect((await runBuiltin(url, 'tpcb-like', args)).transactions).toBe(400);
  });
});
