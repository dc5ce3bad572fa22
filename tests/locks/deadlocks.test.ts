import { describe, test } from 'vitest';
import { script } from './script.ts';

describe('cycles', () => {
  test('the waiter that closes a cycle is its one victim', () => {
    script(`
      t1: lock x update
      t2: lock y update
      t3: lock z update
      t1: lock y update
      > t1: waiting
      t2: lock z update
      > t2: waiting
      t3: lock x update
      > t3: waiting
      > t3: deadlock t3 -x-> t1 -y-> t2 -z-> t3
      t3: commit
      > t2: granted
      count deadlocks
      > 1
    `);
  });

  test('a lone upgrader is no cycle, and two are one', () => {
    script(`
      t1: lock x share
      t2: lock x share
      t1: lock x update
      > t1: waiting
      t2: lock x update
      > t2: waiting
      > t2: deadlock t2 -x-> t1 -x-> t2
      t2: commit
      > t1: granted
    `);
  });

  test('an owner whose mode is compatible blocks nobody', () => {
    script(`
      t1: lock x keyShare
      t2: lock x noKeyUpdate
      t3: lock y update
      t1: lock y update
      > t1: waiting
      t3: lock x noKeyUpdate
      > t3: waiting
      t2: commit
      > t3: granted
      count deadlocks
      > 0
    `);
  });

  test('a cycle may run through any of several sharers', () => {
    script(`
      t1: lock x share
      t2: lock x share
      t3: lock y update
      t3: lock x update
      > t3: waiting
      t2: lock y share
      > t2: waiting
      > t2: deadlock t2 -y-> t3 -x-> t2
    `);
  });

  test('a cycle through the new owner is found after a handoff', () => {
    script(`
      t1: lock x update
      t3: lock y update
      t2: lock x update
      > t2: waiting
      t3: lock x update
      > t3: waiting
      t1: commit
      > t2: granted
      t2: lock y update
      > t2: waiting
      > t2: deadlock t2 -y-> t3 -x-> t2
    `);
  });

  test('the old owner is out of the graph after a handoff', () => {
    script(`
      t1: lock x update
      t3: lock y update
      t2: lock x update
      > t2: waiting
      t3: lock x update
      > t3: waiting
      t1: commit
      > t2: granted
      t1: lock y update
      > t1: waiting
      count stale_cycles
      > 0
    `);
  });

  test('one victim ends two cycles that it closed together', () => {
    script(`
      t1: lock x share
      t2: lock x share
      t3: lock y update
      t1: lock y update
      > t1: waiting
      t2: lock y update
      > t2: waiting
      t3: lock x update
      > t3: waiting
      > t3: deadlock t3 -x-> t1 -y-> t3
      count deadlocks
      > 1
    `);
  });

  test('rows, tables, advisory locks and intents share one graph', () => {
    script(`
      t1: lock x update
      t2: lock table/a share
      t3: lock advisory/b exclusive session
      t3: commit
      t4: lock y update
      t4: evict
      > t4: intent on y
      t4: lock x update
      > t4: waiting
      t1: lock table/a rowExclusive
      > t1: waiting
      t2: lock advisory/b share
      > t2: waiting
      t4: install y update
      t3: lock y share
      > t3: waiting
      > t3: deadlock t3 -y-> t4 -x-> t1 -table/a-> t2 -advisory/b-> t3
    `);
  });

  test('discovering an intent can close a cycle', () => {
    script(`
      t1: lock x share
      t2: lock y update
      t2: lock x update
      > t2: waiting
      t3: lock y update
      > t3: waiting
      t3: install x share
      > t3: deadlock t3 -y-> t2 -x-> t3
    `);
  });
});

describe('queue order', () => {
  test('a cycle through queue order alone lets the waiter pass', () => {
    script(`
      t1: lock x share
      t3: lock y update
      t2: lock x update
      > t2: waiting
      t3: lock x share
      > t3: waiting
      t1: lock y update
      > t1: waiting
      > t3: granted
      count deadlocks
      > 0
      t3: commit
      > t1: granted
      t1: commit
      > t2: granted
    `);
  });

  test('such a cycle is found through a chain of modes', () => {
    script(`
      t1: lock table/a accessShare
      t2: lock table/a rowExclusive
      t3: lock table/a accessExclusive
      > t3: waiting
      t4: lock y update
      t4: lock table/a share
      > t4: waiting
      t1: lock y update
      > t1: waiting
      count queue_passes
      > 1
      t4: blockers
      > t4: blocked by 2
      t2: commit
      > t4: granted
    `);
  });

  test('a waiter is not blocked by those behind it', () => {
    script(`
      t1: lock x keyShare
      t2: lock x noKeyUpdate
      t3: lock y update
      t3: lock x share
      > t3: waiting
      t4: lock x update
      > t4: waiting
      t1: lock y update
      > t1: waiting
      count queue_passes
      > 0
      count stale_cycles
      > 0
    `);
  });

  test('nobody passes where an abort is needed anyway', () => {
    script(`
      t1: lock x share
      t3: lock y share
      t4: lock y share
      t1: lock z update
      t2: lock x update
      > t2: waiting
      t3: lock x share
      > t3: waiting
      t4: lock z update
      > t4: waiting
      t1: lock y update
      > t1: waiting
      > t1: deadlock t1 -y-> t4 -z-> t1
      count queue_passes
      > 0
    `);
  });
});
