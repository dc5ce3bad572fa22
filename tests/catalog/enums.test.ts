import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyBetween } from '../../sql/catalog/enum-types.ts';
import { rows } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();

test('there is always a key between two others', () => {
  const place = fc.oneof(fc.nat(), fc.constantFrom(0, 1, -1, -2));
  fc.assert(
    fc.property(fc.array(place, { maxLength: 400, size: 'max' }), (places) => {
      const keys: string[] = [];
      for (const wanted of places) {
        const at = (wanted + 2 * (keys.length + 1)) % (keys.length + 1);
        keys.splice(at, 0, keyBetween(keys[at - 1], keys[at]));
      }
      expect([...new Set(keys)].sort()).toEqual(keys);
    }),
    { seed: 1 },
  );
});

test('the binary format of an enum is its label', async () => {
  const client = await server.client();
  await client.query(`CREATE TYPE size AS ENUM ('små', 'large')`);
  expect(await rows(client, 'SELECT $1::size', [Buffer.from('små')])).toEqual([['små']]);
  const query = { text: 'SELECT $1::size AS size', values: ['large'], binary: true };
  expect(String((await client.query(query)).rows[0].size)).toBe('large');
});
