import { expect } from 'vitest';
import { test } from './database.js';

test('a new note follows the seeded one', async ({ db }) => {
  const { rows } = await db.query("INSERT INTO note (body) VALUES ('milk') RETURNING id");
  expect(rows).toEqual([{ id: 2 }]);
});

test('other tests leave no trace', async ({ db }) => {
  const { rows } = await db.query('SELECT body FROM note');
  expect(rows).toEqual([{ body: 'welcome' }]);
});
