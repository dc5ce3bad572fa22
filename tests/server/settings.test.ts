import { expect, test } from 'vitest';
import { connect, databaseUrl, failure, rows, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

test.each([
  ['DateStyle', 'German'],
  ['DateStyle', 'ISO, DMY'],
  ['IntervalStyle', 'sql_standard'],
  ['client_encoding', 'LATIN1'],
  ['standard_conforming_strings', 'off'],
  ['bytea_output', 'escape'],
])('%s = %s is refused, not ignored', async (name, value) => {
  const refusal = { code: '0A000', message: expect.stringContaining(name) };
  const client = await server.client();
  expect(await failure(client.query(`SET ${name} = '${value}'`))).toMatchObject(refusal);
  const options = encodeURIComponent(`-c ${name}=${value.replace(' ', '')}`);
  expect(await failure(connect(`${databaseUrl(server)}&options=${options}`))).toMatchObject(
    refusal,
  );
});

test('SHOW ALL agrees with SHOW, and SET takes back what it shows', async () => {
  const client = await server.client();
  await client.query('BEGIN ISOLATION LEVEL SERIALIZABLE');
  const all = await rows(client, 'SHOW ALL');
  expect(all).toContainEqual(['transaction_isolation', 'serializable', expect.any(String)]);
  await client.query('COMMIT');
  for (const [name, value] of await rows(client, 'SHOW ALL')) {
    expect(await scalar(client, `SHOW ${name}`)).toBe(value);
    // This one can be set only before a transaction's first query.
    if (name === 'transaction_deferrable') continue;
    const set = scalar(client, 'SELECT set_config($1, $2, false)', [name, value]);
    expect([value, '55P02']).toContain(await set.catch(({ code }) => code));
  }
});
