/** Workers that each add a job, then take the oldest free one and finish it. */
import assert from 'node:assert/strict';
import { rows, withClient } from '../tests/support/clients.ts';
import { runPgbench } from '../tests/support/pgbench.ts';
import { atLeast, type Benchmark } from './benchmark.ts';
import { loadArguments } from './pgbench.ts';
import { alternate, compare, load, withBoth } from './servers.ts';

const workers = 32;
const backlog = 10_000;

const schema = `DROP TABLE IF EXISTS job;
  CREATE TABLE job (id bigserial PRIMARY KEY, added timestamptz DEFAULT now(), payload text);
  INSERT INTO job (payload) SELECT md5(i::text) FROM generate_series(1, ${backlog}) i`;

const script = `
INSERT INTO job (payload) VALUES ('send the invoice');
BEGIN;
SELECT id, payload FROM job ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED \\gset
DELETE FROM job WHERE id = :id RETURNING id \\gset
COMMIT;
`;

export const jobQueue: Benchmark = {
  name: 'job-queue',
  run: ({ seconds, rounds }) =>
    withBoth(async (urls) => {
      await load(urls, schema);
      const args = ['--protocol=prepared', ...loadArguments(workers, seconds)];
      const rates = await alternate(urls, rounds, (url) =>
        withClient(url, async (client) => {
          // Autovacuum would come too late for runs this short.
          await client.query('VACUUM job');
          const { tps } = await runPgbench(url, args, script);
          assert.deepEqual(await rows(client, 'SELECT count(*)::int FROM job'), [[backlog]]);
          return tps;
        }),
      );
      const result = compare(`job queue, ${workers} workers`, 'jobs/s', rates);
      return [{ ...result, ...atLeast(result.ratio, 3) }];
    }),
};
