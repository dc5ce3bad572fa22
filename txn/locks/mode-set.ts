/** Sets of lock modes, and of queue lanes, as bits of a number. */
import { conflictMasks, type LockMode } from '../lock-modes.ts';

const modeCount = conflictMasks.length;

export function lowestBit(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}

export function modesIn(modes: number): LockMode[] {
  const list: LockMode[] = [];
  for (let rest = modes; rest !== 0; rest &= rest - 1) list.push(lowestBit(rest) as LockMode);
  return list;
}

/** A request in a queue, as both the lock table and the detector know it. */
interface Queued {
  readonly mode: LockMode;
  readonly place: number;
  readonly passing: boolean;
}

/** Whether `wait` has to let `other`, of the same queue, go first. */
export function queuesBehind(wait: Queued, other: Queued): boolean {
  const conflicts = (conflictMasks[wait.mode] & (1 << other.mode)) !== 0;
  return conflicts && !wait.passing && other.place < wait.place;
}

/**
 * Waiters that ask for the same mode and agree on `passing` share a lane. Whatever blocks one of
 * them blocks those behind it too, so one waiter can speak for a lane of any length.
 */
export function laneOf(wait: Queued): number {
  return wait.passing ? wait.mode + modeCount : wait.mode;
}

export function lanesOfModes(modes: number): number {
  return modes | (modes << modeCount);
}

/**
 * The lanes ahead through which a waiter for `mode` can reach something new. Its own mode is left
 * out: it is already blocked by all that blocks those waiters.
 */
export function lanesToFollow(mode: LockMode): number {
  return lanesOfModes(conflictMasks[mode] & ~(1 << mode));
}
