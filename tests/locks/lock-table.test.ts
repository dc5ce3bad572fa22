import { describe, test } from 'vitest';
import { script } from './script.ts';

describe('queues', () => {
  test('a lock passes to its waiters in the order they came', () => {
    script(`
      t1: lock x update
      t2: lock x update
      > t2: waiting
      t3: lock x update
      > t3: waiting
      t1: commit
      > t2: granted
      t1: try x update
      > t1: busy
      dump
      > x held=[t2:update] queue=[t3:update]
      t2: commit
      > t3: granted
      t3: commit
      dump
      > no locks
    `);
  });

  test('a new sharer queues behind a waiting writer', () => {
    script(`
      t1: lock x share
      t2: lock x update
      > t2: waiting
      t3: lock x share
      > t3: waiting
      t4: lock x share
      > t4: waiting
      t5: lock x update
      > t5: waiting
      t3: blockers
      > t3: blocked by 2
      t5: blockers
      > t5: blocked by 1 2 3 4
      t1: commit
      > t2: granted
      t2: commit
      > t3: granted
      > t4: granted
    `);
  });

  test('a request that conflicts with nobody goes past the queue', () => {
    script(`
      t1: lock x noKeyUpdate
      t2: lock x noKeyUpdate
      > t2: waiting
      t3: try x keyShare
      > t3: granted
      t1: commit
      > t2: granted
    `);
  });

  test('a cancelled writer frees the sharers behind it', () => {
    script(`
      t1: lock x share
      t2: lock x update
      > t2: waiting
      t3: lock x share
      > t3: waiting
      t2: cancel
      > t3: granted
      dump
      > x held=[t1:share t3:share]
    `);
  });

  test('a cancel that comes after the handoff changes nothing', () => {
    script(`
      t1: lock x update
      t2: lock x update
      > t2: waiting
      t1: commit
      > t2: granted
      t2: cancel
      dump
      > x held=[t2:update]
    `);
  });

  test('equal names in different spaces are different locks', () => {
    script(`
      t1: lock x update
      t2: try table/x accessExclusive
      > t2: granted
      t3: try advisory/x exclusive
      > t3: granted
    `);
  });
});

describe('upgrades', () => {
  test('an upgrader goes ahead of the queue', () => {
    script(`
      t1: lock x share
      t2: lock x share
      t3: lock x update
      > t3: waiting
      t1: lock x update
      > t1: waiting
      dump
      > x held=[t1:share t2:share] queue=[t1:update t3:update]
      t2: commit
      > t1: granted
      t1: commit
      > t3: granted
    `);
  });

  test('upgraders keep their own order', () => {
    script(`
      t1: lock x keyShare
      t2: lock x keyShare
      t3: lock x noKeyUpdate
      t4: lock x noKeyUpdate
      > t4: waiting
      t2: lock x noKeyUpdate
      > t2: waiting
      t1: lock x noKeyUpdate
      > t1: waiting
      t3: commit
      > t2: granted
      t2: commit
      > t1: granted
      t1: commit
      > t4: granted
    `);
  });

  test('an upgrader goes before an earlier one that it blocks', () => {
    script(`
      t1: lock x keyShare
      t2: lock x share
      t3: lock x share
      t1: lock x noKeyUpdate
      > t1: waiting
      t2: lock x noKeyUpdate
      > t2: waiting
      t3: commit
      > t2: granted
      t2: commit
      > t1: granted
    `);
  });

  test('the holder of a table does not queue behind a waiter that it blocks', () => {
    script(`
      t1: lock table/a accessShare
      t2: lock table/a accessExclusive
      > t2: waiting
      t1: try table/a rowExclusive
      > t1: granted
    `);
  });

  test('the holder of a table queues behind a waiter that it does not block', () => {
    script(`
      t1: lock table/a accessShare
      t2: lock table/a rowExclusive
      t3: lock table/a share
      > t3: waiting
      t1: lock table/a rowExclusive
      > t1: waiting
      t2: commit
      > t3: granted
      t3: commit
      > t1: granted
    `);
  });

  test('a waiting holder is not left behind an upgrader that it blocks', () => {
    script(`
      t1: lock table/a rowShare
      t2: lock table/a rowExclusive
      t3: lock table/a accessShare
      t1: lock table/a exclusive
      > t1: waiting
      t4: lock table/a accessExclusive
      > t4: waiting
      t3: lock table/a exclusive
      > t3: waiting
      t2: commit
      > t1: granted
      t1: commit
      > t3: granted
      count deadlocks
      > 0
    `);
  });
});

describe('scopes', () => {
  test('rolling back to a savepoint restores the weaker mode', () => {
    script(`
      t1: lock x share
      t1: savepoint s
      t1: lock x share
      t1: lock x update
      t1: lock y update
      t2: lock x share
      > t2: waiting
      t1: rollback-to s
      > t2: granted
      dump
      > x held=[t1:share t2:share]
      t1: lock y update
      t1: rollback-to s
      t2: try y update
      > t2: granted
    `);
  });

  test('session grants are counted and outlive transactions', () => {
    script(`
      t1: lock advisory/a exclusive session
      t1: lock advisory/a exclusive session
      t2: lock advisory/a exclusive session
      > t2: waiting
      t1: commit
      t1: unlock advisory/a share
      > t1: not held
      t1: unlock advisory/a exclusive
      t1: unlock advisory/a exclusive
      > t2: granted
      t1: unlock advisory/a exclusive
      > t1: not held
      t2: commit
      dump
      > advisory/a held=[t2:exclusive]
      t2: unlock-all
      dump
      > no locks
    `);
  });

  test('a mode held in both scopes lasts until both have ended', () => {
    script(`
      t1: lock advisory/a exclusive
      t1: unlock advisory/a exclusive
      > t1: not held
      t1: lock advisory/a exclusive session
      t2: lock advisory/a exclusive session
      > t2: waiting
      t1: commit
      t1: lock advisory/a exclusive
      t1: unlock-all
      t1: commit
      > t2: granted
    `);
  });
});

describe('intents', () => {
  test('eviction drops only the row locks that nobody waits for', () => {
    script(`
      t1: lock table/a rowExclusive
      t1: lock x update
      t1: lock y update
      t2: lock y update
      > t2: waiting
      t1: evict
      > t1: intent on x
      > t1: intent on y
      dump
      > y held=[t1:update] queue=[t2:update]
      > table/a held=[t1:rowExclusive]
      t1: commit
      > t2: granted
    `);
  });

  test('an installed lock ends with the savepoint that it was taken in', () => {
    script(`
      t1: lock x update
      t1: savepoint s
      t1: lock y update
      t1: evict
      > t1: intent on x
      > t1: intent on y
      t1: install y update s
      t1: install x update
      t2: lock x update
      > t2: waiting
      t3: lock y update
      > t3: waiting
      t1: rollback-to s
      > t3: granted
      t1: commit
      > t2: granted
    `);
  });

  test('a waiter whose own intent is discovered becomes an upgrader', () => {
    script(`
      t2: lock x share
      t3: lock x update
      > t3: waiting
      t1: lock x update
      > t1: waiting
      t1: install x keyShare
      t2: commit
      > t1: granted
    `);
  });

  test('an installed lock outlasts a later grant of the same mode', () => {
    script(`
      t1: savepoint s
      t1: lock x update
      t1: install x update
      t2: lock x update
      > t2: waiting
      t1: rollback-to s
      t1: commit
      > t2: granted
    `);
  });
});
