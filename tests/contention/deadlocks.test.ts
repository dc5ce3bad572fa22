import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { backendPid, rows, scalar } from '../support/clients.ts';
import { budgetVariants, useLatchkey } from '../support/latchkey.ts';
import { waitUntilBlocked } from '../support/wait.ts';

const addOne = (id) => `UPDATE counter SET n = n + 1 WHERE id = ${id}`;

/** Commits the statements, or rolls back and returns the error. */
async function finish(client, statements) {
  try {
    for (const statement of [...statements, 'COMMIT']) await client.query(statement);
    return undefined;
  } catch (error) {
    await client.query('ROLLBACK');
    return error;
  }
}

describe.for(budgetVariants)('with $name', ({ budgets }) => {
  const server = useLatchkey({ budgets });

  async function openSessions(count) {
    const database = await server.database();
    const observer = await database.connect();
    await observer.query(`CREATE TABLE counter (id int PRIMARY KEY, n int);
      INSERT INTO counter SELECT generate_series(0, ${count - 1}), 0`);
    const clients = await Promise.all(Array.from({ length: count }, database.connect));
    return { observer, clients };
  }

  test.for([2, 3, 12])('a cycle of %i has one victim, who is told the cycle', async (size) => {
    const { observer, clients } = await openSessions(size);
    const pids = await Promise.all(clients.map(backendPid));
    await Promise.all(clients.map((client, id) => client.query(`BEGIN; ${addOne(id)}`)));
    const outcomes = [];
    for (const [id, client] of clients.entries()) {
      outcomes.push(finish(client, [addOne((id + 1) % size)]));
      if (id < size - 1) await waitUntilBlocked(observer, pids[id]);
    }

    const errors = (await Promise.all(outcomes)).filter(Boolean);
    expect(errors).toMatchObject([{ code: '40P01', message: 'deadlock detected' }]);
    const edges = [...errors[0].detail.matchAll(/Process (\d+) waits .* process (\d+)\./g)];
    expect(new Map(edges.map(([, from, to]) => [Number(from), Number(to)]))).toEqual(
      new Map(pids.map((pid, id) => [pid, pids[(id + 1) % size]])),
    );
    expect(await scalar(observer, 'SELECT sum(n)::int FROM counter')).toBe(2 * (size - 1));
  });

  /** Eight clients run transactions over four rows. Returns their errors' codes. */
  async function contend(arrange) {
    const { observer, clients } = await openSessions(8);
    const ids = fc.shuffledSubarray([0, 1, 2, 3], { minLength: 2 });
    const expected = [0, 0, 0, 0];
    const codes = new Set();
    await Promise.all(
      clients.map(async (client, seed) => {
        for (const chosen of fc.sample(ids, { seed, numRuns: 25 })) {
          const error = await finish(client, ['BEGIN', ...arrange(chosen).map(addOne)]);
          if (error) codes.add(error.code);
          else for (const id of chosen) expected[id]++;
        }
      }),
    );
    const counts = await rows(observer, 'SELECT n FROM counter WHERE id < 4 ORDER BY id');
    expect(counts.flat()).toEqual(expected);
    expect(await rows(observer, 'SELECT * FROM pg_locks WHERE pid <> pg_backend_pid()')).toEqual(
      [],
    );
    return [...codes];
  }

  test('nobody is aborted when all take rows in the same order', async () => {
    expect(await contend((ids) => ids.toSorted())).toEqual([]);
  });

  test('in any order nobody hangs, and only deadlocks abort', async () => {
    expect(await contend((ids) => ids)).toEqual(['40P01']);
  });
});
