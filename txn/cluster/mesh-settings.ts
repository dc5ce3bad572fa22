/** Running members must agree on these, so a node with other values is not let in. */
export interface MeshSettings {
  /** How far apart two nodes' clocks may be. */
  readonly maxClockOffsetMs: number;
  /** How far a monotonic clock's rate may be from true, as a fraction. */
  readonly maxClockDrift: number;
  /** How long a heartbeat lets a node serve. */
  readonly livenessMs: number;
}

export const defaultMeshSettings: MeshSettings = {
  maxClockOffsetMs: 500,
  // Time daemons slew the monotonic clock too, and chrony's default limit is one part in twelve.
  maxClockDrift: 0.0834,
  livenessMs: 4000,
};

/** How much faster or slower than the monotonic clock physical time runs to meet the wall clock. */
export const maxSlew = 0.01;

/** R: the most that any node's physical time advances while any other node measures one unit. */
export function rateBound({ maxClockDrift }: MeshSettings): number {
  return ((1 + maxClockDrift) * (1 + maxSlew)) / (1 - maxClockDrift);
}

export interface MeshLog {
  info(message: string): void;
  warn(message: string): void;
}
