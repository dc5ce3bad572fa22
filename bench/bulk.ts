/** Loading, unloading, querying and changing a million rows. The ratios are of time. */
import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type pg from 'pg';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import { withClient } from '../tests/support/clients.ts';
import { atMost, figure, type Benchmark } from './benchmark.ts';
import { alternate, compare, elapsedMs, load, timeStatement, withBoth } from './servers.ts';

const schema = `DROP TABLE IF EXISTS sale;
  CREATE TABLE sale (id int PRIMARY KEY, shop_id int, amount int, note text)`;

const shops = `CREATE TABLE shop (id int PRIMARY KEY, region text);
  INSERT INTO shop SELECT i, 'region ' || i % 20 FROM generate_series(0, 999) i`;

const statements = {
  filter: "SELECT count(*) FROM sale WHERE amount BETWEEN 100 AND 9000 AND note LIKE '%7'",
  'GROUP BY': 'SELECT shop_id, count(*), sum(amount) FROM sale GROUP BY 1 ORDER BY 1',
  'top-N': 'SELECT * FROM sale ORDER BY amount DESC, id LIMIT 10',
  'hash join': `SELECT region, sum(amount) FROM sale JOIN shop ON shop.id = shop_id
    GROUP BY 1 ORDER BY 1`,
};

function copyChunks(rowCount: number): Buffer[] {
  const chunks: Buffer[] = [];
  for (let id = 0; id < rowCount;) {
    let text = '';
    for (; id < rowCount && text.length < 65_536; id++) {
      text += `${id}\t${id % 1000}\t${(id * 7919) % 100_003}\tsale number ${id}\n`;
    }
    chunks.push(Buffer.from(text));
  }
  return chunks;
}

async function copyOutBytes(client: pg.Client): Promise<number> {
  let bytes = 0;
  const counter = new Writable({
    write(chunk: Buffer, _encoding, done): void {
      bytes += chunk.length;
      done();
    },
  });
  await pipeline(client.query(copyTo('COPY sale TO STDOUT')), counter);
  return bytes;
}

export const bulk: Benchmark = {
  name: 'bulk',
  run: ({ rounds, size }) =>
    withBoth(async (urls) => {
      const rowCount = Math.ceil(1_000_000 * size);
      const chunks = copyChunks(rowCount);
      const bytes = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
      const loading = await alternate(urls, rounds, (url) =>
        withClient(url, async (client) => {
          await client.query(schema);
          return elapsedMs(() => pipeline(chunks, client.query(copyFrom('COPY sale FROM STDIN'))));
        }),
      );
      await load(urls, shops);
      const dumping = await alternate(urls, rounds, (url) =>
        withClient(url, (client) =>
          elapsedMs(async () => assert.equal(await copyOutBytes(client), bytes)),
        ),
      );
      const times = new Map(Object.entries({ 'COPY in': loading, 'COPY out': dumping }));
      for (const [name, sql] of Object.entries(statements)) {
        times.set(name, await timeStatement(urls, rounds, sql));
      }
      // With its commit, which waits until all the entries are stored.
      const indexing = await alternate(urls, rounds, (url) =>
        withClient(url, async (client) => {
          const ms = await elapsedMs(() => client.query('CREATE INDEX by_amount ON sale (amount)'));
          await client.query('DROP INDEX by_amount');
          return ms;
        }),
      );
      times.set('CREATE INDEX', indexing);
      const updating = await alternate(urls, rounds, (url) =>
        withClient(url, (client) =>
          elapsedMs(() => client.query('UPDATE sale SET amount = amount + 1')),
        ),
      );
      return [...times.set('UPDATE', updating)].map(([name, samples]) => {
        const result = compare(`${name}, ${figure(rowCount)} rows`, 'ms', samples);
        return { ...result, ...atMost(result.ratio, 2) };
      });
    }),
};
