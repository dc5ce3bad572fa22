/** However a statement comes to a row, it waits in one queue and is woken once. */
import { describe, expect, test } from 'vitest';
import { backendPid, scalar } from '../support/clients.ts';
import { budgetVariants, useLatchkey } from '../support/latchkey.ts';
import { waitUntilBlocked } from '../support/wait.ts';

const waiters = 20;
const append = (n) => `SET seen = hot.seen || ${n}`;
const statements = {
  'an update': (n) => `UPDATE hot ${append(n)} WHERE id = 1`,
  'an upsert': (n) => `INSERT INTO hot VALUES (1) ON CONFLICT (id) DO UPDATE ${append(n)}`,
  'an upsert by another key': (n) =>
    `INSERT INTO hot VALUES (2, 'one') ON CONFLICT (name) DO UPDATE ${append(n)}`,
  'a merge': (n) =>
    `MERGE INTO hot USING (SELECT) s ON id = 1 WHEN MATCHED THEN UPDATE ${append(n)}`,
};

describe.for(budgetVariants)('with $name', ({ budgets }) => {
  const server = useLatchkey({ budgets });

  test.for(Object.entries(statements))('%s takes its turn', async ([, statement]) => {
    const database = await server.database();
    const [holder, ...clients] = await Promise.all(
      Array.from({ length: 1 + waiters }, database.connect),
    );
    const messages = () =>
      scalar(holder, "SELECT value::int FROM latchkey.detector_counters WHERE name = 'messages'");
    await holder.query(`CREATE TABLE hot (id int PRIMARY KEY, name text UNIQUE, seen int[]);
      INSERT INTO hot VALUES (1, 'one', '{}')`);
    await holder.query('BEGIN; UPDATE hot SET seen = seen');
    const turns = [];
    for (const [n, client] of clients.entries()) {
      const pid = await backendPid(client);
      turns.push(client.query(`BEGIN; ${statement(n)}`).then(() => client.query('COMMIT')));
      await waitUntilBlocked(holder, pid);
    }
    const before = await messages();
    await holder.query('COMMIT');
    await Promise.all(turns);
    expect(await scalar(holder, 'SELECT seen FROM hot')).toEqual([...clients.keys()]);
    expect((await messages()) - before).toBeLessThanOrEqual(2 * waiters);
  });
});
