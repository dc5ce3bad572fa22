import type { RangeDirectory } from '../range-directory.ts';
import type { RangeContext } from '../range/context.ts';
import type { Site } from '../requests.ts';
import type { ClusterRange } from './cluster-api.ts';
import type { Consensus } from './consensus.ts';
import type { Mesh } from './mesh-api.ts';
import type { MeshLog } from './mesh-settings.ts';
import type { DirectoryEditor } from './replication/directory.ts';
import type { Follower } from './replication/follower.ts';
import type { Replica } from './replication/replica.ts';
import type { Reservations } from './serving/reservations.ts';
import type { Workers } from './workers.ts';

/** What the parts of a cluster node share, besides what its ranges do. */
export interface ClusterContext extends RangeContext {
  readonly self: Site;
  readonly mesh: Mesh;
  readonly consensus: Consensus;
  readonly ranges: RangeDirectory<ClusterRange>;
  readonly directory: DirectoryEditor;
  readonly replica: Replica;
  readonly follower: Follower;
  readonly reservations: Reservations;
  readonly workers: Workers;
  readonly log: MeshLog;
}

export function hasEnded({ mesh }: ClusterContext, site: Site): boolean {
  return mesh.membership.hasEnded(site.holder, site.incarnation);
}

/** The lowest live node does the chores that belong to none. Two at once do no harm. */
export function doesChores({ mesh, self }: ClusterContext): boolean {
  return mesh.membership.members().find(({ state }) => state === 'live')?.id === self.holder;
}
