/** The detector's graph stays true when its messages are late, lost or replayed. */
import { describe, test } from 'vitest';
import { script } from './script.ts';

describe('an unreliable channel', () => {
  test('a cycle across two lock tables has one victim', () => {
    script(`
      t1: lock x update
      t2: lock y@1 update
      hold
      t1: lock y@1 update
      > t1: waiting
      t2: lock x update
      > t2: waiting
      deliver
      > t2: deadlock t2 -x-> t1 -y-> t2
      count deadlocks
      > 1
    `);
  });

  test('a cycle that has come apart aborts nobody', () => {
    script(`
      t1: lock x update
      t2: lock y update
      hold
      t1: lock y update
      > t1: waiting
      t2: lock x update
      > t2: waiting
      deliver 2
      t1: cancel
      deliver
      count deadlocks
      > 0
      count stale_cycles
      > 1
    `);
  });

  test('nor does one that has come apart in another table', () => {
    script(`
      t1: lock x update
      t2: lock y@1 update
      hold
      t1: lock y@1 update
      > t1: waiting
      t2: lock x update
      > t2: waiting
      t1: cancel
      deliver
      count deadlocks
      > 0
      count stale_cycles
      > 1
    `);
  });

  test('nor one whose holder has left since its own table confirmed it', () => {
    script(`
      t1: lock x share
      t3: lock x share
      t2: lock y@1 update
      t1: lock y@1 update
      > t1: waiting
      hold
      t2: lock x update
      > t2: waiting
      deliver 3
      t1: cancel
      t1: commit
      deliver
      count deadlocks
      > 0
      count stale_cycles
      > 1
    `);
  });

  test('a probe for an old wait spares the same session in its next one', () => {
    script(`
      t1: lock x update
      t2: lock y update
      t3: lock z update
      hold
      t1: lock y update
      > t1: waiting
      t2: lock x update
      > t2: waiting
      deliver 2
      t2: cancel
      t2: lock z update
      > t2: waiting
      deliver
      count deadlocks
      > 0
    `);
  });

  test('a late registration does not bring back old owners', () => {
    script(`
      t1: lock x update
      t3: lock y update
      hold
      t2: lock x update
      > t2: waiting
      t3: lock x update
      > t3: waiting
      delay
      t1: commit
      > t2: granted
      retry
      deliver
      arrive
      t1: lock y update
      > t1: waiting
      deliver
      count stale_cycles
      > 0
      t2: lock y update
      > t2: waiting
      deliver
      > t2: deadlock t2 -y-> t3 -x-> t2
    `);
  });

  test('reports that overtake each other are put right', () => {
    script(`
      t1: lock x update
      t2: lock y update
      hold
      t1: lock y update
      > t1: waiting
      t1: cancel
      t1: lock y update
      > t1: waiting
      t2: lock x update
      > t2: waiting
      reverse
      deliver
      retry
      deliver
      > t2: deadlock t2 -x-> t1 -y-> t2
    `);
  });

  test('a lost last report is sent again', () => {
    script(`
      t1: lock x update
      t2: lock y update
      t1: lock y update
      > t1: waiting
      hold
      t2: lock x update
      > t2: waiting
      lose
      deliver
      retry
      deliver
      > t2: deadlock t2 -x-> t1 -y-> t2
    `);
  });

  test('a lost probe is sent again', () => {
    script(`
      t1: lock x update
      t2: lock y update
      t1: lock y update
      > t1: waiting
      hold
      t2: lock x update
      > t2: waiting
      deliver 1
      lose
      retry
      deliver
      > t2: deadlock t2 -x-> t1 -y-> t2
    `);
  });

  test('a full outbox gives way to one replay', () => {
    script(
      `
      t1: lock x update
      t2: lock y update
      hold
      t3: lock x update
      > t3: waiting
      t4: lock x update
      > t4: waiting
      count outbox
      > 2
      t1: lock y update
      > t1: waiting
      t2: lock x update
      > t2: waiting
      count outbox
      > 2
      lose
      retry
      deliver
      > t2: deadlock t2 -x-> t1 -y-> t2
      count outbox
      > 0
    `,
      { outboxMax: 2 },
    );
  });

  test('a verdict that a replay displaces does not block the next probe', () => {
    script(
      `
      t1: lock x update
      t2: lock y update
      hold
      t1: lock y update
      > t1: waiting
      t2: lock x update
      > t2: waiting
      deliver 2
      lose 2
      deliver
      > t2: deadlock t2 -x-> t1 -y-> t2
      t2: lock x update
      > t2: waiting
      deliver
      > t2: deadlock t2 -x-> t1 -y-> t2
    `,
      { outboxMax: 2 },
    );
  });

  test('a new epoch finds a cycle that the old host never heard of', () => {
    script(`
      t1: lock x update
      t2: lock y@1 update
      t1: lock y@1 update
      > t1: waiting
      hold
      t2: lock x update
      > t2: waiting
      lose
      epoch 2
      deliver
      > t1: deadlock t1 -y-> t2 -x-> t1
    `);
  });

  test('a replay in the old version that comes first does not enter the new graph', () => {
    script(`
      t1: lock x update
      t2: lock y update
      t1: lock y update
      > t1: waiting
      hold
      epoch 1
      delay
      epoch 2
      arrive
      t2: lock x update
      > t2: waiting
      deliver
      > t2: deadlock t2 -x-> t1 -y-> t2
    `);
  });

  test('the version changes under waiters, and messages of old epochs are ignored', () => {
    script(`
      t1: lock x update
      t2: lock y update
      t3: lock z update
      hold
      t3: lock x update
      > t3: waiting
      t1: lock y update
      > t1: waiting
      delay
      epoch 1
      deliver
      arrive
      epoch 2
      deliver
      arrive
      t2: lock z update
      > t2: waiting
      deliver
      > t2: deadlock t2 -z-> t3 -x-> t1 -y-> t2
    `);
  });
});
