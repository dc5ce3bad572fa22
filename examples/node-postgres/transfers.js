// Many transfers at once between a few accounts. Uses DATABASE_URL if set, or a server of its own.
import { start } from 'latchkeydb';
import pg from 'pg';

const db = process.env.DATABASE_URL ? undefined : await start({ ephemeral: true });
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL ?? db.url });

await pool.query(`
  CREATE TABLE account (id serial PRIMARY KEY, balance numeric(10, 2) NOT NULL);
  INSERT INTO account (balance) SELECT 100 FROM generate_series(1, 5)`);

async function transfer(from, to, amount) {
  const client = await pool.connect();
  try {
    await client.query('BEGIN');
    // Locking in one order keeps two transfers from waiting for each other.
    await client.query('SELECT FROM account WHERE id = ANY ($1) ORDER BY id FOR UPDATE', [
      [from, to],
    ]);
    await client.query('UPDATE account SET balance = balance - $2 WHERE id = $1', [from, amount]);
    await client.query('UPDATE account SET balance = balance + $2 WHERE id = $1', [to, amount]);
    await client.query('COMMIT');
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  } finally {
    client.release();
  }
}

await Promise.all(Array.from({ length: 100 }, (_, n) => transfer((n % 5) + 1, (n % 3) + 1, 0.25)));
const { rows } = await pool.query('SELECT sum(balance) AS total FROM account');
console.log(`After 100 transfers the accounts hold ${rows[0].total}.`);

await pool.end();
await db?.close();
