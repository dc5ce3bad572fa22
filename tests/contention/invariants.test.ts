/** Many clients race, and a rule that the database promises to keep is checked afterwards. */
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { rows, scalar } from '../support/clients.ts';
import { budgetVariants, useLatchkey } from '../support/latchkey.ts';

describe.for(budgetVariants)('with $name', ({ budgets }) => {
  const server = useLatchkey({ budgets });

  /** Eight clients each run 40 transactions, given seeded numbers below 4. Returns a client. */
  async function race(schema, allowedCodes, transaction) {
    const database = await server.database();
    const clients = await Promise.all(Array.from({ length: 8 }, database.connect));
    await clients[0].query(schema);
    const choices = fc.tuple(fc.nat(3), fc.nat(3), fc.nat(3));
    await Promise.all(
      clients.map(async (client, seed) => {
        for (const choice of fc.sample(choices, { seed, numRuns: 40, unbiased: true })) {
          try {
            await transaction(client, ...choice);
          } catch (error) {
            if (!allowedCodes.includes(error.code)) throw error;
            await client.query('ROLLBACK');
          }
        }
      }),
    );
    return clients[0];
  }

  test('every upsert inserts or updates, also while rows are deleted', async () => {
    let removed = 0;
    const schema = 'CREATE TABLE tally (id serial PRIMARY KEY, name int UNIQUE, n int)';
    const reader = await race(schema, [], async (client, name, action) => {
      await client.query('BEGIN');
      await client.query(`INSERT INTO tally (name, n) VALUES (${name}, 1)
        ON CONFLICT (name) DO UPDATE SET n = tally.n + 1`);
      if (action === 0) {
        const n = await scalar(client, `DELETE FROM tally WHERE name = ${name} RETURNING n`);
        removed += n;
      }
      await client.query('COMMIT');
    });
    expect(await scalar(reader, 'SELECT coalesce(sum(n), 0)::int FROM tally')).toBe(320 - removed);
  });

  test('a unique index stays unique and agrees with its table', async () => {
    const schema = 'CREATE TABLE seat (id int PRIMARY KEY, guest int UNIQUE)';
    const reader = await race(schema, ['23505', '40P01'], async (client, id, guest, action) => {
      const statements = [
        `INSERT INTO seat VALUES (${id}, ${guest})`,
        `UPDATE seat SET guest = ${guest} WHERE id = ${id}`,
        `UPDATE seat SET id = ${id} WHERE guest = ${guest}`,
        `DELETE FROM seat WHERE id = ${id} AND guest <> ${guest}`,
      ];
      for (const text of ['BEGIN', statements[action], 'COMMIT']) await client.query(text);
      const duplicates = 'SELECT guest + 0 FROM seat GROUP BY 1 HAVING count(*) > 1';
      expect(await rows(client, duplicates)).toEqual([]);
    });
    expect(await rows(reader, 'SELECT * FROM seat WHERE guest >= 0 ORDER BY guest')).toEqual(
      await rows(reader, 'SELECT * FROM seat ORDER BY guest + 0'),
    );
  });

  test.for(['NO ACTION', 'CASCADE'])('ON DELETE %s leaves no orphan', async (action) => {
    const schema = `CREATE TABLE parent (id int PRIMARY KEY);
      CREATE TABLE child (parent_id int REFERENCES parent ON DELETE ${action})`;
    await race(schema, ['23503', '40P01'], async (client, id, choice) => {
      const statements = [
        `INSERT INTO parent VALUES (${id}) ON CONFLICT DO NOTHING`,
        `INSERT INTO child VALUES (${id})`,
        `DELETE FROM child WHERE parent_id = ${id}`,
        `DELETE FROM parent WHERE id = ${id}`,
      ];
      for (const text of ['BEGIN', statements[choice], 'COMMIT']) await client.query(text);
      const orphans = 'SELECT * FROM child WHERE parent_id NOT IN (SELECT id FROM parent)';
      expect(await rows(client, orphans)).toEqual([]);
    });
  });

  test('every statement sees each transfer whole or not at all', async () => {
    const schema = `CREATE TABLE account (id int PRIMARY KEY, balance int);
      CREATE INDEX ON account (balance);
      INSERT INTO account SELECT generate_series(0, 3), 0`;
    const total = 'SELECT sum(balance)::int FROM account WHERE balance > -1000';
    await race(schema, ['40P01'], async (client, from, to, ending) => {
      await client.query(`BEGIN; UPDATE account SET balance = balance - 1 WHERE id = ${from}`);
      expect(await scalar(client, total)).toBe(-1);
      await client.query(`UPDATE account SET balance = balance + 1 WHERE id = ${to}`);
      await client.query(ending === 0 ? 'ROLLBACK' : 'COMMIT');
      expect(await scalar(client, total)).toBe(0);
    });
  });

  test('SERIALIZABLE keeps a limit that only the application checks', async () => {
    const schema = 'CREATE TABLE booking (room int); CREATE INDEX ON booking (room)';
    await race(schema, ['40001', '40P01'], async (client, room) => {
      await client.query('BEGIN ISOLATION LEVEL SERIALIZABLE');
      const booked = await scalar(client, `SELECT count(*)::int FROM booking WHERE room = ${room}`);
      expect(booked).toBeLessThanOrEqual(2);
      if (booked < 2) await client.query(`INSERT INTO booking VALUES (${room})`);
      else await client.query(`DELETE FROM booking WHERE room = ${room}`);
      await client.query('COMMIT');
    });
  });

  test('SKIP LOCKED gives each job to one worker', async () => {
    const taken = [];
    const schema = `CREATE TABLE job (id int PRIMARY KEY);
      INSERT INTO job SELECT generate_series(1, 320)`;
    await race(schema, [], async (client) => {
      const next = 'SELECT id FROM job ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED';
      await client.query('BEGIN');
      taken.push(await scalar(client, `DELETE FROM job WHERE id = (${next}) RETURNING id`));
      await client.query('COMMIT');
    });
    expect(taken.toSorted((a, b) => a - b)).toEqual(Array.from({ length: 320 }, (_, i) => i + 1));
  });
});
