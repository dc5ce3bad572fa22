/** COPY, scans, joins and aggregates over a million rows. The ratios are of time. */
import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type pg from 'pg';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import { rows, withClient } from '../tests/support/clients.ts';
import { figure, type Benchmark, type Result } from './benchmark.ts';
import { alternate, compare, elapsedMs, withBoth } from './servers.ts';

const schema = `DROP TABLE IF EXISTS sale, shop;
  CREATE TABLE sale (id int PRIMARY KEY, shop_id int, amount int, note text);
  CREATE TABLE shop (id int PRIMARY KEY, region int);
  INSERT INTO shop SELECT i, i % 10 FROM generate_series(0, 999) i`;

const queries = {
  'count(*)': 'SELECT count(*) FROM sale',
  'filtered sum': "SELECT sum(amount) FROM sale WHERE note LIKE '%7' AND amount > 100",
  'GROUP BY, 1,000 groups': 'SELECT shop_id, sum(amount) FROM sale GROUP BY 1 ORDER BY 1',
  'join and GROUP BY': `SELECT region, max(amount) FROM sale JOIN shop ON shop.id = shop_id
    GROUP BY 1 ORDER BY 1`,
  'ORDER BY with LIMIT 10': 'SELECT id FROM sale ORDER BY amount DESC, id LIMIT 10',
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
      const results: Result[] = [];

      /** Times `work`, which must give the same answer every time on both servers. */
      async function measure(
        name: string,
        work: (client: pg.Client) => Promise<unknown>,
        setup?: string,
      ): Promise<void> {
        const answers: unknown[] = [];
        const times = await alternate(urls, rounds, (url) =>
          withClient(url, async (client) => {
            if (setup !== undefined) await client.query(setup);
            return elapsedMs(async () => answers.push(await work(client)));
          }),
        );
        for (const answer of answers) assert.deepEqual(answer, answers[0]);
        results.push(compare(`${name}, ${figure(rowCount)} rows`, 'ms', times));
      }

      const copyIn = (client: pg.Client): Promise<void> =>
        pipeline(chunks, client.query(copyFrom('COPY sale FROM STDIN')));
      await measure('COPY in', copyIn, schema);
      await alternate(urls, 1, (url) =>
        withClient(url, (client) => client.query('VACUUM ANALYZE')),
      );
      await measure('COPY out', copyOutBytes);
      for (const [name, query] of Object.entries(queries)) {
        await measure(name, (client) => rows(client, query));
      }
      return results;
    }),
};
