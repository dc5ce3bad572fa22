import type { LockMode } from '../lock-modes.ts';
import type { LockOwner } from './lock-owner.ts';
import type { Lock } from './lock.ts';
import { modesIn } from './mode-set.ts';
import type { LockScope } from './wait-queue.ts';

/** Any holder of a row, and a holder of anything else that blocks one of its waiters. */
export function isUpgrader(owner: LockOwner, lock: Lock): boolean {
  const held = lock.modesOf(owner);
  if (lock.space === 'row' || held === 0) return held !== 0;
  return modesIn(held).some((mode) => lock.queue?.conflictsAhead(mode, Infinity));
}

/** `held` says whether the owner has the mode already, in either scope. */
export function grant(
  owner: LockOwner,
  lock: Lock,
  mode: LockMode,
  scope: LockScope,
  held: boolean,
): void {
  if (!held) lock.add(owner, mode);
  const pin = held ? owner.findPin(lock, mode) : undefined;
  if (scope === 'session') {
    if (pin) pin.value++;
    else owner.sessionPins.add({ lock, mode, value: 1, granted: held });
  } else if (!held || pin?.granted === false) {
    if (pin) pin.granted = true;
    owner.grants.push({ lock, mode, mark: owner.currentMark });
  }
}
