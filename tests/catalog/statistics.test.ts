/** Estimates do not show in SQL, so these tests hold the session themselves. */
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openNode } from '../../server/node.ts';
import { parserReady } from '../../sql/parser/parse.ts';
import { QueryProtocol } from '../../sql/session/protocol.ts';
import { SqlServer } from '../../sql/session/sql-server.ts';
import { Fiber, type Task } from '../../txn/task.ts';
import { Random } from '../simulation/random.ts';
import { temporaryDirectory } from '../support/suites.ts';

async function open(directory: string) {
  await parserReady();
  const fiber = new Fiber(queueMicrotask);
  function run<T>(task: Task<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const whole = (function* () {
        resolve(yield* task);
      })();
      fiber.run(whole, reject);
    });
  }
  const logger = pino({ level: 'silent' });
  const node = await openNode({ directory, durable: false, logger, onFatal: expect.unreachable });
  const server = await run(SqlServer.open(node.coordinator));
  const client = { describe() {}, rows() {}, complete() {}, notice() {} };
  const login = { user: 'postgres', database: 'postgres', parameters: new Map() };
  const session = await run(server.connect({ ...login, client, fiber }));
  const { catalog } = session;
  return {
    catalog,
    query: (text: string) => run(new QueryProtocol(session).query(text)),
    statistics: () =>
      catalog.statistics(catalog.findRelation({ name: 't' }, session.searchPath)!.id)!,
    async close() {
      session.close();
      await node.close();
    },
  };
}

function expectWithin(factor: number, estimate: number, truth: number) {
  expect(estimate).toBeGreaterThanOrEqual(truth / factor);
  expect(estimate).toBeLessThanOrEqual(truth * factor);
}

test.each([
  ['dense', 'g'],
  ['skewed', 'g::bigint * g * g'],
  ['text', `'user-' || g`],
])('ANALYZE estimates a table with %s keys from a sample', async (_, key) => {
  const random = new Random(1);
  const seeded = vi.spyOn(Math, 'random').mockImplementation(() => random.next());
  onTestFinished(() => seeded.mockRestore());
  const database = await open(temporaryDirectory());
  await database.query(`
    CREATE TABLE t AS SELECT ${key} AS id, g / 10000 AS runs, g % 500 AS cycles, g / 4 AS groups
      FROM generate_series(0, 59999) g;
    ALTER TABLE t ADD PRIMARY KEY (id);
    ANALYZE t`);
  const { rows, distinct } = database.statistics();
  await database.close();
  expectWithin(1.3, rows, 60_000);
  [60_000, 6, 500, 15_000].forEach((truth, i) => expectWithin(2, distinct[i], truth));
});

test('the row count follows writes, a rolled back TRUNCATE and a restart', async () => {
  const directory = temporaryDirectory();
  let database = await open(directory);
  await database.query('CREATE TABLE t (n int); ANALYZE t');
  const { version } = database.catalog;
  await database.query('INSERT INTO t SELECT g % 7 FROM generate_series(1, 3000) g');
  expect(database.statistics().rows).toBe(3000);
  expect(database.catalog.version).not.toBe(version);
  await database.query('BEGIN; TRUNCATE t; ROLLBACK');
  await database.close();

  database = await open(directory);
  expectWithin(2.1, database.statistics().rows, 3000);
  await database.query('ANALYZE t');
  expect(database.statistics()).toEqual({ rows: 3000, distinct: [7] });
  await database.close();
});
