/** Where PostgreSQL behaves alike, the specs `ddl-*-snapshots` cover old snapshots. */
import { expect, test } from 'vitest';
import { failure, rows } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

/** `reader` has a snapshot of one row, (1, 10). */
async function oldSnapshot() {
  const database = await server.database();
  const [reader, writer] = [await database.connect(), await database.connect()];
  await writer.query('CREATE TABLE t (id int, n int); INSERT INTO t VALUES (1, 10)');
  await reader.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
  return { reader, writer };
}

test.each(['INSERT INTO t VALUES (2, 20)', 'UPDATE t SET n = 11', 'DELETE FROM t', 'TRUNCATE t'])(
  'adding a primary key does not reveal a later %s',
  async (change) => {
    const { reader, writer } = await oldSnapshot();
    await writer.query(change);
    expect((await failure(reader.query('ALTER TABLE t ADD PRIMARY KEY (id)'))).code).toBe('40001');
  },
);

test('a primary key can be added after the transaction’s own writes', async () => {
  const { reader } = await oldSnapshot();
  await reader.query('INSERT INTO t VALUES (2, 20); ALTER TABLE t ADD PRIMARY KEY (id)');
  expect(await rows(reader, 'SELECT n FROM t WHERE id > 0 ORDER BY id')).toEqual([[10], [20]]);
});

test('renaming a newer index does not make it usable', async () => {
  const { reader, writer } = await oldSnapshot();
  await writer.query('UPDATE t SET n = 11; CREATE INDEX newer ON t (n)');
  await reader.query('ALTER INDEX newer RENAME TO mine');
  expect(await rows(reader, 'SELECT id FROM t WHERE n = 10')).toEqual([[1]]);
});

test('altering a table does not reveal its newer storage', async () => {
  const { reader, writer } = await oldSnapshot();
  await writer.query('UPDATE t SET n = 11; ALTER TABLE t ADD PRIMARY KEY (id)');
  await reader.query('ALTER TABLE t ADD extra int');
  expect((await failure(reader.query('SELECT n FROM t'))).code).toBe('40001');
});
