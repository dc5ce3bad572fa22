import type { Member, Membership } from '../mesh-api.ts';

/** The members that may be running, this one among them, by id. */
export function presentMembers(membership: Membership): Member[] {
  return membership.members().filter(({ state }) => state === 'live' || state === 'joining');
}

export function presentPeers(membership: Membership): Member[] {
  return presentMembers(membership).filter(({ id }) => id !== membership.self.id);
}
