/** A kept directory must act as one that today's code has filled with the same statements. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../../server/server.ts';
import { databaseUrl, failure, scalar, withClient } from '../support/clients.ts';
import { startLatchkey } from '../support/latchkey.ts';
import { temporaryDirectory } from '../support/suites.ts';
import {
  archivePath,
  loggedStatements,
  packedRows,
  runAll,
  samples,
  settledStatements,
} from './contents.ts';

const sampleProbes = Object.entries(samples).flatMap(([type, values], number) => [
  `TABLE sample_${number}`,
  ...(/^json(path)?$/.test(type) ? [] : values).flatMap((value) => [
    `SELECT id FROM sample_${number} WHERE value = '${value}'::${type}`,
    `SELECT id FROM sample_${number} WHERE value <= '${value}'::${type} ORDER BY value DESC, id`,
  ]),
  `INSERT INTO sample_${number} (id) VALUES (0) ON CONFLICT DO NOTHING RETURNING value`,
]);

const probes = [
  ...sampleProbes,
  'TABLE shop.item',
  'TABLE shop.revenue ORDER BY name',
  'TABLE late',
  "SELECT id FROM shop.item WHERE lower(name) = 'item 7' AND price > 1",
  'SELECT right(key, 2) FROM long_key ORDER BY key DESC',
  "SELECT obj_description('shop.item'::regclass), pg_get_viewdef('shop.revenue')",
  'SELECT datname FROM pg_database ORDER BY 1',
  "SELECT indexdef FROM pg_indexes WHERE schemaname IN ('public', 'shop') ORDER BY 1",
  "INSERT INTO shop.item (name, price) VALUES ('new', 10) RETURNING id, taxed, stock",
  'INSERT INTO shop.sale VALUES (1, 0)',
  'DELETE FROM shop.item WHERE id = 2',
  'TABLE shop.sale',
];

function answers(url) {
  const types = { getTypeParser: () => String };
  return withClient(url, async (client) => {
    const found = [];
    for (const text of probes) {
      found.push([text, (await client.query({ text, types, rowMode: 'array' })).rows]);
    }
    return found;
  });
}

test.each([1, 2, 3])('a directory of format %i is recovered, read and written', async (version) => {
  const dataDirectory = temporaryDirectory();
  execFileSync('tar', ['-xzf', archivePath(version), '-C', dataDirectory]);
  const kept = await startServer({ dataDirectory, port: 0 });
  onTestFinished(() => kept.close());
  const fresh = await startLatchkey();
  onTestFinished(() => fresh.close());
  await runAll(fresh, [...settledStatements, ...loggedStatements]);
  expect(await answers(kept.url)).toEqual(await answers(databaseUrl(fresh)));

  if (version >= 2) {
    const count = (client) => scalar(client, 'SELECT count(*)::int FROM packed');
    expect(await withClient(kept.url, count)).toBe(packedRows);
  }
  expect(readFileSync(join(dataDirectory, 'format'), 'utf8')).toBe('3\n');

  await withClient(`postgres://clerk:quill@127.0.0.1:${kept.port}/postgres`, async (clerk) => {
    expect(await scalar(clerk, 'SELECT count(*)::int FROM shop.revenue')).toBe(18);
    expect((await failure(clerk.query('TABLE shop.item'))).code).toBe('42501');
  });
});
