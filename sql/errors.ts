/** The optional fields of PostgreSQL's ErrorResponse and NoticeResponse. */
export interface ErrorFields {
  detail?: string;
  hint?: string;
  /** Byte offset in the statement's text, from zero, as the parser reports it. */
  location?: number;
  /** Character position in the text that the client sent, from one. Derived from `location`. */
  position?: number;
  where?: string;
  schema?: string;
  table?: string;
  column?: string;
  dataType?: string;
  constraint?: string;
  routine?: string;
}

/** An expected failure, reported to the client with PostgreSQL's SQLSTATE and wording. */
export class SqlError extends Error {
  readonly code: string;
  readonly fields: ErrorFields;

  constructor(code: string, message: string, fields: ErrorFields = {}) {
    super(message);
    this.code = code;
    this.fields = fields;
  }
}

export interface Notice {
  readonly severity: 'WARNING' | 'NOTICE' | 'INFO';
  readonly code: string;
  readonly message: string;
  readonly fields?: ErrorFields;
}

export function unsupported(feature: string, location?: number): SqlError {
  return new SqlError('0A000', `${feature} is not supported`, { location });
}
