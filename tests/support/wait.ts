import { setTimeout } from 'node:timers/promises';
import type pg from 'pg';
import { scalar } from './clients.ts';

const giveUpAfterMs = 30_000;

/** Polls until `probe` gives something truthy. The deadline only turns a hang into a failure. */
export async function waitUntil<T>(
  what: string,
  probe: () => T | Promise<T>,
  pauseMs = 2,
): Promise<NonNullable<T>> {
  const deadline = performance.now() + giveUpAfterMs;
  for (;;) {
    const found = await probe();
    if (found) return found;
    if (performance.now() > deadline) throw new Error(`gave up waiting until ${what}`);
    await setTimeout(pauseMs);
  }
}

export async function waitUntilBlocked(observer: pg.Client, pid: number): Promise<void> {
  await waitUntil(`session ${pid} waits for a lock`, () =>
    scalar(observer, 'SELECT cardinality(pg_blocking_pids($1)) > 0', [pid]),
  );
}
