/** Of two nodes whose clocks are too far apart, decides which has to stop. */
import type { NodeId } from './network.ts';

export interface MeasuredClock {
  readonly id: NodeId;
  readonly live: boolean;
  /** From this node's clock, which is in the list too. */
  readonly offsetMs: number;
  readonly errorMs: number;
}

/** Stopping a little early keeps the maximum true between one measurement and the next. */
const tolerated = 0.9;

/**
 * The clock that `self` must give way to, if any. A joining node gives way to a live one, then a
 * node at odds with more clocks to one at odds with fewer, then the higher id to the lower.
 * Before all that, a clock that has fallen behind its own wall clock, as in a suspend, gives way to
 * any that agrees with that wall clock. Joining again is all it takes to put it right.
 */
export function prevailingClock(
  self: MeasuredClock,
  peers: readonly MeasuredClock[],
  maxOffsetMs: number,
  wallLeadMs: number,
): MeasuredClock | undefined {
  const all = [self, ...peers];
  const atOdds = (a: MeasuredClock, b: MeasuredClock): boolean =>
    Math.abs(a.offsetMs - b.offsetMs) - a.errorMs - b.errorMs > tolerated * maxOffsetMs;
  const quarrels = (clock: MeasuredClock): number =>
    all.filter((other) => other.live === clock.live && atOdds(clock, other)).length;
  const prevails = (peer: MeasuredClock): boolean =>
    peer.live !== self.live
      ? peer.live
      : (quarrels(self) - quarrels(peer) || self.id - peer.id) > 0;
  const wall = { ...self, offsetMs: Math.max(0, wallLeadMs) };
  return peers.find((peer) => atOdds(self, peer) && (!atOdds(wall, peer) || prevails(peer)));
}
