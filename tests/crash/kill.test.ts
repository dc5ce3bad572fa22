import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { databaseUrl, withClient } from '../support/clients.ts';
import { cliPath, spawnLatchkey } from '../support/latchkey-process.ts';
import { temporaryDirectory } from '../support/suites.ts';
import { Appends, BulkLoads, LargeUpdates, SchemaChanges, Transfers } from './workloads.ts';

const rounds = Number(process.env.CRASH_ROUNDS ?? 5);
const smallBudgets = new URL('small-budgets.js', import.meta.url).href;

/** Runs the workloads until `trigger` has finished `steps` transactions, then kills the server. */
async function crashUnderLoad(server, workloads, trigger, steps) {
  let killed;
  async function work(workload) {
    try {
      await withClient(databaseUrl(server), async (client) => {
        for (;;) {
          await workload.step(client);
          if (workload === trigger && --steps === 0) killed = server.kill('SIGKILL');
        }
      });
    } catch (error) {
      if (!killed || error instanceof pg.DatabaseError) throw error;
    }
  }
  await Promise.all(
    workloads.flatMap((one) => Array.from({ length: one.clients }, () => work(one))),
  );
  await killed;
}

/** Kills a server as soon as its recovery writes to the store, or else once it is up. */
async function crashInRecovery({ dataDirectory, nodeArgs }) {
  const args = [...nodeArgs, cliPath, 'start', '--data', dataDirectory, '--port=0', '--auth=trust'];
  const child = spawn(process.execPath, args, { env: {}, stdio: ['ignore', 'pipe', 'ignore'] });
  const kill = () => child.kill('SIGKILL');
  const watcher = watch(join(dataDirectory, 'store.mdb'), kill);
  child.stdout.on('data', kill);
  const [, signal] = await once(child, 'close');
  watcher.close();
  expect(signal).toBe('SIGKILL');
}

test.for([
  { name: 'default budgets', nodeArgs: [] },
  { name: 'small budgets', nodeArgs: ['--import', smallBudgets] },
])(
  'kill -9 under load loses no acknowledged commit and tears none, with $name',
  { timeout: rounds * 20_000 },
  async ({ nodeArgs }) => {
    const options = { dataDirectory: temporaryDirectory(), nodeArgs };
    const workloads = [
      new Transfers(),
      new LargeUpdates(),
      new SchemaChanges(),
      new BulkLoads(),
      new Appends(),
    ];
    let server = await spawnLatchkey(options);
    onTestFinished(() => server.kill('SIGKILL'));
    await withClient(databaseUrl(server), async (client) => {
      for (const { schema } of workloads) await client.query(schema);
    });

    const lengths = fc.sample(fc.integer({ min: 1, max: 5 }), { seed: 1, numRuns: rounds });
    for (const [round, length] of lengths.entries()) {
      // Each workload in turn has just had a commit acknowledged; the others are anywhere.
      const trigger = workloads[round % workloads.length];
      await crashUnderLoad(server, workloads, trigger, length * trigger.clients ** 2);
      if (round % 4 === 3) await crashInRecovery(options);
      server = await spawnLatchkey(options);
      await withClient(databaseUrl(server), async (client) => {
        for (const workload of workloads) await workload.check(client);
      });
    }
    expect(server.output()).not.toMatch(/"level":[56]0/);
  },
);
