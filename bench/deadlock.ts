/** The time from the statement that closes a two-way deadlock until a client hears of it. */
import assert from 'node:assert/strict';
import type pg from 'pg';
import { backendPid, connect } from '../tests/support/clients.ts';
import { waitUntilBlocked } from '../tests/support/wait.ts';
import { atLeast, type Benchmark } from './benchmark.ts';
import { alternate, compare, withBoth } from './servers.ts';

async function breakDeadlockMs(url: string): Promise<number> {
  const [first, second] = [await connect(url), await connect(url)];
  await first.query(`DROP TABLE IF EXISTS pair;
    CREATE TABLE pair (id int PRIMARY KEY, n int);
    INSERT INTO pair VALUES (1, 0), (2, 0)`);
  const pid = await backendPid(first);
  await first.query('BEGIN; UPDATE pair SET n = 1 WHERE id = 1');
  await second.query('BEGIN; UPDATE pair SET n = 2 WHERE id = 2');

  const failedAt: number[] = [];
  const cross = (client: pg.Client, id: number): Promise<unknown> =>
    client.query(`UPDATE pair SET n = 3 WHERE id = ${id}`).catch((error: pg.DatabaseError) => {
      failedAt.push(performance.now());
      assert.equal(error.code, '40P01');
    });
  const waiting = cross(first, 2);
  await waitUntilBlocked(second, pid);
  const closedAt = performance.now();
  await Promise.all([waiting, cross(second, 1)]);
  await Promise.all([first.end(), second.end()]);
  assert.equal(failedAt.length, 1);
  return failedAt[0] - closedAt;
}

export const deadlock: Benchmark = {
  name: 'deadlock',
  run: ({ rounds }) =>
    withBoth(async (urls) => {
      const times = await alternate(urls, 3 * rounds, breakDeadlockMs);
      const result = compare('breaking a two-way deadlock, times sooner', 'ms', times);
      return [{ ...result, ...atLeast(1 / result.ratio, 100) }];
    }),
};
