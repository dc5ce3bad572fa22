/** The authenticated connections under the network: TCP, or a simulator's. */

/** Delivers plain data in order until it breaks, which loses any tail of what was sent. */
export interface Link {
  /**
   * A message that would overfill the queue breaks the link instead. One that `canWait` may be held
   * for a few milliseconds, to leave with the next.
   */
  send(message: unknown, canWait?: boolean): void;
  /** Drops what is queued. This end's listener hears nothing more. */
  close(): void;
}

/** Never called from inside a call to `Links` or `Link`. */
export interface LinkListener {
  onMessage(message: unknown): void;
  /** `opened` is false if nothing that this end sent can have arrived. */
  onClose(reason: string, opened: boolean): void;
}

export interface Links {
  /** Where other nodes reach this one. */
  readonly address: string;
  /** Messages may be sent at once, and wait for the connection. */
  connect(address: string, listener: LinkListener): Link;
  /** Until this is called, connections are turned away. */
  accept(onLink: (link: Link) => LinkListener): void;
}
