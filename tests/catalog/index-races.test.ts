import { describe, expect, test } from 'vitest';
import { backendPid, failure, rows, scalar } from '../support/clients.ts';
import { budgetVariants, useLatchkey } from '../support/latchkey.ts';
import { waitUntilBlocked } from '../support/wait.ts';

describe.for(budgetVariants)('$name', ({ budgets }) => {
  const server = useLatchkey({ budgets });

  async function clients(count) {
    const database = await server.database();
    return Promise.all(Array.from({ length: count }, () => database.connect()));
  }

  /** Starts a concurrent build over 600 rows, and holds it up at row 300. */
  async function heldBuild() {
    const [builder, holder, writer] = await clients(3);
    await writer.query(`CREATE TABLE t (id int PRIMARY KEY, v int);
      INSERT INTO t SELECT g, g FROM generate_series(1, 600) g`);
    await holder.query('BEGIN; SELECT FROM t WHERE id = 300 FOR UPDATE');
    const pid = await backendPid(builder);
    const building = builder.query('CREATE UNIQUE INDEX CONCURRENTLY t_v ON t (v)');
    await waitUntilBlocked(writer, pid);
    return { builder, holder, writer, building };
  }

  test('writers carry on during a concurrent build, and the index holds what they wrote', async () => {
    const { builder, holder, writer, building } = await heldBuild();
    await writer.query(`UPDATE t SET v = -v WHERE id IN (299, 400); UPDATE t SET id = -id WHERE id = 401;
      UPDATE t SET id = 900 WHERE id = 20; DELETE FROM t WHERE id IN (30, 402);
      INSERT INTO t VALUES (0, 403); DELETE FROM t WHERE id = 403`);
    expect(await scalar(writer, 'SELECT id FROM t WHERE v = 500')).toBe(500);
    await writer.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    await holder.query('UPDATE t SET v = 3000 WHERE id = 300; COMMIT');
    await building;
    expect(await scalar(writer, 'SELECT id FROM t WHERE v = 500')).toBe(500);
    const indexed = 'SELECT id, v FROM t WHERE v BETWEEN -9999 AND 9999 ORDER BY v LIMIT 700';
    expect(String(await rows(builder, `EXPLAIN ${indexed}`))).toContain('t_v');
    expect(await rows(builder, indexed)).toEqual(
      await rows(builder, 'SELECT id, v FROM t ORDER BY v + 0'),
    );
  });

  test('a duplicate that is written during the build fails it, and frees the table', async () => {
    const { holder, writer, building } = await heldBuild();
    expect((await failure(writer.query('INSERT INTO t VALUES (0, 5)'))).code).toBe('23505');
    await writer.query('INSERT INTO t VALUES (0, 500)');
    const failed = failure(building);
    await holder.query('COMMIT');
    expect((await failed).code).toBe('23505');
    expect(await scalar(writer, 'SELECT count(*)::int FROM t WHERE v = 500')).toBe(2);
    await writer.query('DROP INDEX t_v');
  });

  test('a deferrable key waits for whoever is writing or deleting the same value', async () => {
    const [first, second, observer] = await clients(3);
    await first.query('CREATE TABLE t (v int UNIQUE DEFERRABLE INITIALLY DEFERRED)');
    const pid = await backendPid(second);
    for (const [change, outcome] of [
      ['INSERT INTO t VALUES (1)', '23505'],
      ['DELETE FROM t', 'INSERT'],
    ]) {
      await first.query(`BEGIN; ${change}`);
      const inserting = second.query('INSERT INTO t VALUES (1)').then(
        ({ command }) => command,
        ({ code }) => code,
      );
      await waitUntilBlocked(observer, pid);
      await first.query('COMMIT');
      expect(await inserting).toBe(outcome);
    }
    expect(await rows(first, 'TABLE t')).toEqual([[1]]);
  });
});
