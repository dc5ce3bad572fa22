/** COPY of a million rows, in and out. The ratios are of time. */
import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type pg from 'pg';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import { withClient } from '../tests/support/clients.ts';
import { figure, type Benchmark } from './benchmark.ts';
import { alternate, compare, elapsedMs, withBoth } from './servers.ts';

const schema = `DROP TABLE IF EXISTS sale;
  CREATE TABLE sale (id int PRIMARY KEY, shop_id int, amount int, note text)`;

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

export const copy: Benchmark = {
  name: 'copy',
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
      const dumping = await alternate(urls, rounds, (url) =>
        withClient(url, (client) =>
          elapsedMs(async () => assert.equal(await copyOutBytes(client), bytes)),
        ),
      );
      return [
        compare(`COPY in, ${figure(rowCount)} rows`, 'ms', loading),
        compare(`COPY out, ${figure(rowCount)} rows`, 'ms', dumping),
      ];
    }),
};
