import { statfsSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { failure, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  return { ...fs, statfsSync: vi.fn(fs.statfsSync) };
});

const server = useLatchkey();

const sort = `SELECT count(s) FROM
  (SELECT repeat('x', 100000) || g AS s FROM generate_series(1, 300) g ORDER BY s OFFSET 0) sorted`;

test('a statement spills no more than temp_file_limit, which only a superuser sets', async () => {
  const client = await server.client();
  await client.query("SET work_mem = '1MB'; SET temp_file_limit = '10MB'");
  expect(await failure(client.query(sort))).toMatchObject({
    code: '53400',
    message: 'temporary file size exceeds temp_file_limit (10240kB)',
  });
  await client.query("SET temp_file_limit = '100MB'");
  expect(await scalar(client, sort)).toBe('300');
  await client.query('SET ROLE pg_monitor');
  expect((await failure(client.query('SET temp_file_limit = -1'))).code).toBe('42501');
});

test('a statement that spills leaves the last of the disk to commits', async () => {
  const client = await server.client();
  await client.query("SET work_mem = '1MB'");
  vi.mocked(statfsSync).mockReturnValueOnce({ bsize: 4096, bavail: 50_000 } as never);
  expect((await failure(client.query(sort))).code).toBe('53100');
  expect(await scalar(client, sort)).toBe('300');
});
