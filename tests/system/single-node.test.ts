import { expect, test } from 'vitest';
import { failure, rows, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

test('a server on its own is one node with one range, and cannot be steered', async () => {
  const client = await server.client();
  await client.query('CREATE TABLE t (id int PRIMARY KEY)');
  expect(await rows(client, 'SELECT node_id, state, leases FROM latchkey.nodes')).toEqual([
    [1, 'live', 1],
  ]);
  expect(await rows(client, 'SELECT range_id, replicas FROM latchkey.ranges')).toEqual([[1, [1]]]);
  expect(await scalar(client, "SELECT latchkey.range_of('t', 5)")).toBe(1);
  const code = async (call) => (await failure(client.query(`SELECT latchkey.${call}`))).code;
  expect(await code("range_of('t', 'five')")).toBe('22P02');
  expect(await code("range_of('t_pkey', 1, 2)")).toBe('22023');
  for (const call of ["split_range('t')", 'merge_range(1)', 'move_lease(1, 1)', 'remove_node(1)']) {
    expect(await code(call)).toBe('55000');
  }
});
