import type { Task } from '../../txn/task.ts';
import type { Notice } from '../errors.ts';
import { int2Type, int4Type, int8Type } from '../types/builtin.ts';
import type { Row, SqlType, Value } from '../types/type.ts';

export interface ResultColumn {
  readonly name: string;
  readonly type: SqlType;
  readonly modifier: number;
  /** The table column that this one repeats, numbered from one; zeros if there is none. */
  readonly tableId: number;
  readonly columnNumber: number;
}

/** Where a session's results go. A plan keeps its `columns` array, so its encoding can be cached. */
export interface Client {
  /** Absent without TLS. */
  readonly encryption?: Encryption;
  /** Called before the rows of a simple query. */
  describe(columns: readonly ResultColumn[]): void;
  /**
   * Takes rows from the index `from` until it has much to send, and gives the index of the next.
   * `formats` holds the codes of Bind: none for all text, one for all columns, or one each.
   */
  rows(
    rows: readonly Row[],
    from: number,
    columns: readonly ResultColumn[],
    formats: readonly number[],
  ): number;
  complete(tag: string): void;
  emptyQuery(): void;
  notice(notice: Notice): void;
  notification(senderId: number, channel: string, payload: string): void;
  /** When true, run `drain` before producing more. */
  readonly congested: boolean;
  /** Sends what is buffered, and waits while the peer is not reading. */
  drain(): Task<void>;

  startCopyIn(binary: boolean, columnCount: number): Task<void>;
  /** The next chunk, or undefined at the end. Throws if the client gives up. */
  readCopyData(): Task<Buffer | undefined>;
  startCopyOut(binary: boolean, columnCount: number): void;
  /** One row to a call. */
  copyData(data: Buffer): void;
  /** The same for text, in pieces that it would take longer to join. Numbers are 32-bit integers. */
  copyLine(pieces: readonly (string | number)[]): void;
  endCopyOut(): void;
}

export interface Encryption {
  readonly version: string;
  readonly cipher: string;
  readonly bits: number;
}

/** A client writes the digits of such a value without first making a string. */
export function isSmallInteger(type: SqlType, value: Value): value is number {
  const integral = type === int4Type || type === int8Type || type === int2Type;
  return integral && typeof value === 'number' && (value | 0) === value;
}
