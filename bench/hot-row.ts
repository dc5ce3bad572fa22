/** Many clients update one row, each in a transaction of its own. */
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scalar, withClient } from '../tests/support/clients.ts';
import { runPgbench } from '../tests/support/pgbench.ts';
import {
  atLeast,
  atMost,
  figure,
  median,
  percentile,
  type Benchmark,
  type BenchmarkOptions,
  type Result,
} from './benchmark.ts';
import { loadArguments } from './pgbench.ts';
import { alternate, compare, withBoth, withDirectory, withLatchkey, type Pair } from './servers.ts';

const schema = `DROP TABLE IF EXISTS hot;
  CREATE TABLE hot (id int PRIMARY KEY, n int);
  INSERT INTO hot VALUES (1, 0)`;
const script = 'BEGIN;\nUPDATE hot SET n = n + 1 WHERE id = 1;\nCOMMIT;\n';

interface Run {
  readonly transactions: number;
  readonly tps: number;
  readonly medianMs: number;
  readonly p99Ms: number;
}

function contend(url: string, clients: number, seconds: number): Promise<Run> {
  return withDirectory(async (directory) => {
    await withClient(url, (client) => client.query(schema));
    const logging = ['--log', `--log-prefix=${join(directory, 'latency')}`];
    const args = [...logging, ...loadArguments(clients, seconds)];
    const { transactions, tps } = await runPgbench(url, args, script);
    assert(transactions > 0, 'connecting took the whole run, so raise --seconds');
    const counted = await withClient(url, (client) => scalar(client, 'SELECT n FROM hot'));
    assert.equal(counted, transactions);

    // A line's third field is the transaction's latency in microseconds.
    const latenciesMs = readdirSync(directory)
      .flatMap((file) => readFileSync(join(directory, file), 'utf8').trim().split('\n'))
      .map((line) => Number(line.split(' ')[2]) / 1000);
    return {
      transactions,
      tps,
      medianMs: median(latenciesMs),
      p99Ms: percentile(latenciesMs, 0.99),
    };
  });
}

function pick(runs: Pair<Run[]>, field: keyof Run): Pair<number[]> {
  return {
    latchkey: runs.latchkey.map((run) => run[field]),
    postgres: runs.postgres.map((run) => run[field]),
  };
}

function againstPostgres({ seconds, rounds }: BenchmarkOptions): Promise<Result[]> {
  return withBoth(async (urls) => {
    const few = await alternate(urls, rounds, (url) => contend(url, 64, seconds));
    const many = await alternate(urls, rounds, (url) => contend(url, 512, seconds));
    const fewRate = compare('one hot row, 64 clients', 'tps', pick(few, 'tps'));
    const manyRate = compare('one hot row, 512 clients', 'tps', pick(many, 'tps'));
    const own = (runs: Pair<Run[]>, field: keyof Run): number => median(pick(runs, field).latchkey);
    return [
      { ...fewRate, ...atLeast(fewRate.ratio, 5) },
      { ...manyRate, ...atLeast(manyRate.ratio, 20) },
      {
        work: '512 clients against 64',
        measured: manyRate.measured,
        baseline: `64 clients ${fewRate.measured}`,
        ...atLeast(own(many, 'tps') / own(few, 'tps'), 0.7),
      },
      {
        work: '512 clients, p99 latency against the median',
        measured: `${figure(own(many, 'p99Ms'))} ms`,
        baseline: `median ${figure(own(many, 'medianMs'))} ms`,
        ...atMost(own(many, 'p99Ms') / own(many, 'medianMs'), 3),
      },
      compare('512 clients, p99 latency', 'ms', pick(many, 'p99Ms')),
    ];
  });
}

function onSlowDisk({ seconds, rounds }: BenchmarkOptions): Promise<Result> {
  return withLatchkey({ args: ['--flush-delay-ms', '2'] }, async (url) => {
    const query = "SELECT value FROM latchkey.log_counters WHERE name = 'flushes'";
    const flushes = async (): Promise<number> =>
      Number(await withClient(url, (client) => scalar(client, query)));
    const samples: number[] = [];
    for (let round = 0; round < rounds; round++) {
      const before = await flushes();
      const { transactions } = await contend(url, 64, seconds);
      samples.push(transactions / ((await flushes()) - before));
    }
    const commitsPerFlush = median(samples);
    return {
      work: '64 clients, 2 ms added to each log flush',
      measured: `${figure(commitsPerFlush)} commits per flush`,
      target: { text: 'at least 5', met: commitsPerFlush >= 5 },
    };
  });
}

export const hotRow: Benchmark = {
  name: 'hot-row',
  run: async (options) => [...(await againstPostgres(options)), await onSlowDisk(options)],
};
