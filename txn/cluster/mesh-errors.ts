/** This node cannot be a member. The message tells its operator why. */
export class MembershipError extends Error {
  /** Trying again with the same data directory cannot help. */
  readonly permanent: boolean;

  constructor(message: string, permanent = false) {
    super(message);
    this.permanent = permanent;
  }
}

/** Whatever this node held may be another's by now. It has to close and join anew. */
export class IncarnationEndedError extends Error {}
