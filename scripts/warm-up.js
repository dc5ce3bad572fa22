// Runs the built server through a start and some common statements, and saves the bytecode of that.
import pg from 'pg';
import { saveBytecode } from '../dist/chunk-loader.js';
import { start } from '../dist/server/library.js';

const database = await start({ ephemeral: true });
try {
  const client = new pg.Client({ connectionString: database.url, ssl: false });
  await client.connect();
  await client.query('CREATE TABLE note (id serial PRIMARY KEY, body text NOT NULL)');
  await client.query('INSERT INTO note (body) VALUES ($1) RETURNING *', ['hello']);
  await client.query("BEGIN; UPDATE note SET body = 'again' WHERE id = 1; COMMIT");
  await client.query('SELECT count(*) FROM note');
  await client.end();
} finally {
  await database.close();
}
saveBytecode();
