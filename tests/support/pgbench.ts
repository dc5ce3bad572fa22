/** Runs pgbench, and checks that the server did all that it acknowledged. */
import assert from 'node:assert/strict';
import { rows, withClient } from './clients.ts';
import { run } from './programs.ts';

export type BuiltinScript = 'tpcb-like' | 'simple-update' | 'select-only';

export interface PgbenchRun {
  readonly transactions: number;
  readonly tps: number;
  readonly output: string;
}

export async function initializePgbench(url: string, args: readonly string[]): Promise<void> {
  const { exitCode, output } = await run('pgbench', ['--initialize', '--quiet', ...args, url]);
  assert.equal(exitCode, 0, output);
  assert.doesNotMatch(output, /error/i);
}

/** Throws unless every transaction succeeded or, with `mayConflict`, lost to another. */
export async function runPgbench(
  url: string,
  args: readonly string[],
  script?: string,
  mayConflict = false,
): Promise<PgbenchRun> {
  const source = script === undefined ? [] : ['--no-vacuum', '--file=-'];
  const { exitCode, output } = await run('pgbench', [...source, ...args, url], { input: script });
  assert.equal(exitCode, 0, output);
  assert.doesNotMatch(output, /error/i);
  if (!mayConflict) assert.match(output, /number of failed transactions: 0 /);
  return {
    transactions: Number(/actually processed: (\d+)/.exec(output)?.[1]),
    tps: Number(/^tps = ([\d.]+)/m.exec(output)?.[1]),
    output,
  };
}

/** Also throws unless the balances moved by exactly what the history says. */
export async function runBuiltin(
  url: string,
  script: BuiltinScript,
  args: readonly string[],
): Promise<PgbenchRun> {
  const before = await sums(url);
  const result = await runPgbench(url, [`--builtin=${script}`, ...args]);
  const after = await sums(url);
  // pgbench empties the history before each run.
  const shared = script === 'tpcb-like' ? after.history : 0;
  assert.deepEqual(after, {
    accounts: before.accounts + after.history,
    tellers: before.tellers + shared,
    branches: before.branches + shared,
    history: after.history,
    entries: script === 'select-only' ? 0 : result.transactions,
  });
  return result;
}

type Sums = Record<'accounts' | 'tellers' | 'branches' | 'history' | 'entries', number>;

async function sums(url: string): Promise<Sums> {
  const query = `SELECT
    (SELECT sum(abalance) FROM pgbench_accounts),
    (SELECT sum(tbalance) FROM pgbench_tellers),
    (SELECT sum(bbalance) FROM pgbench_branches),
    (SELECT coalesce(sum(delta), 0) FROM pgbench_history),
    (SELECT count(*) FROM pgbench_history)`;
  const [row] = await withClient(url, (client) => rows(client, query));
  const [accounts, tellers, branches, history, entries] = row.map(Number);
  return { accounts, tellers, branches, history, entries };
}
