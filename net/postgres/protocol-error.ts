/** The peer broke the protocol or one of its limits. */
export class ProtocolError extends Error {
  /** A SQLSTATE. */
  readonly code: string;

  constructor(message: string, code = '08P01') {
    super(message);
    this.code = code;
  }
}
