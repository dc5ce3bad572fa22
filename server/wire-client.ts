import { allText, Frontend, isBinary, readText, sessionLimits } from '../net/postgres/frontend.ts';
import { Signal, type BackendWriter } from '../net/postgres/backend.ts';
import { ProtocolError } from '../net/postgres/protocol-error.ts';
import { SqlError, type Notice } from '../sql/errors.ts';
import {
  isSmallInteger,
  type Client,
  type Encryption,
  type ResultColumn,
} from '../sql/session/client.ts';
import { textFormats } from '../sql/types/text.ts';
import type { FormatContext, Row } from '../sql/types/type.ts';
import type { Task } from '../txn/task.ts';
import type { Channel } from './sockets/channel.ts';

export interface ClientOwner {
  readonly format: FormatContext;
  /** Throws if the connection is ending. */
  checkOpen(): void;
  /** Ends the connection, and gives the error to throw. */
  abort(cause: unknown): Error;
}

/** Ends a batch of wide rows early. */
const outputBytesMax = 1024 * 1024;

const copyMessages = new Set<number>([
  Frontend.copyData,
  Frontend.copyDone,
  Frontend.copyFail,
  Frontend.flush,
  Frontend.sync,
]);

/** Turns a session's results into protocol messages, and feeds it the data of COPY. */
export class WireClient implements Client {
  readonly #channel: Channel;
  readonly #writer: BackendWriter;
  readonly #owner: ClientOwner;
  #copyingIn = false;

  constructor(channel: Channel, owner: ClientOwner) {
    this.#channel = channel;
    this.#writer = channel.writer;
    this.#owner = owner;
  }

  get encryption(): Encryption | undefined {
    return this.#channel.encryption;
  }

  describe(columns: readonly ResultColumn[]): void {
    this.#writer.rowDescription(columns, allText);
  }

  rows(
    rows: readonly Row[],
    from: number,
    columns: readonly ResultColumn[],
    formats: readonly number[],
  ): number {
    this.#owner.checkOpen();
    const writer = this.#writer;
    const format = this.#owner.format;
    for (let at = from; at < rows.length; at++) {
      const row = rows[at];
      writer.beginDataRow(columns.length);
      for (let index = 0; index < columns.length; index++) {
        const value = row[index];
        const type = columns[index].type;
        if (value === null) writer.nullValue();
        else if (type.send === textFormats.send) writer.sizedText(value as string);
        else if (isBinary(formats, index)) writer.sizedBytes(type.send(value, format));
        else if (isSmallInteger(type, value)) writer.sizedDigits(value);
        else writer.sizedText(type.output(value, format));
      }
      writer.end();
      if (writer.length > outputBytesMax) return at + 1;
    }
    return rows.length;
  }

  complete(tag: string): void {
    this.#writer.commandComplete(tag);
  }

  emptyQuery(): void {
    this.#writer.signal(Signal.emptyQuery);
  }

  notice(notice: Notice): void {
    this.#writer.report(notice.severity, notice);
    this.#channel.send();
  }

  notification(senderId: number, channel: string, payload: string): void {
    this.#writer.notification(senderId, channel, payload);
    this.#channel.send();
  }

  get congested(): boolean {
    return this.#channel.congested;
  }

  drain(): Task<void> {
    return this.#channel.drain();
  }

  startCopyIn(binary: boolean, columnCount: number): Task<void> {
    this.#writer.copyResponse('in', binary, columnCount);
    this.#copyingIn = true;
    return this.#channel.drain();
  }

  *readCopyData(): Task<Buffer | undefined> {
    const { reader } = this.#channel;
    while (this.#copyingIn) {
      const type = yield* this.#nextCopyMessage();
      if (type === Frontend.copyData) return reader.joinedBodies(type);
      if (type === Frontend.copyFail) {
        throw new SqlError('57014', `COPY from stdin failed: ${readText(reader)}`);
      }
      // Flush and Sync are passed over: a client sends them before it knows that it began a COPY.
      this.#copyingIn = type !== Frontend.copyDone;
    }
    return undefined;
  }

  startCopyOut(binary: boolean, columnCount: number): void {
    this.#writer.copyResponse('out', binary, columnCount);
  }

  copyData(data: Buffer): void {
    this.#writer.copyData(data);
  }

  copyLine(pieces: readonly (string | number)[]): void {
    this.#writer.copyLine(pieces);
  }

  endCopyOut(): void {
    this.#writer.signal(Signal.copyDone);
  }

  /** After a broken frame, or a request whose reply would never come, the two sides are out of step. */
  *#nextCopyMessage(): Task<number> {
    try {
      const type = yield* this.#channel.nextMessage(sessionLimits);
      if (copyMessages.has(type)) return type;
      const code = type.toString(16).toUpperCase();
      throw new ProtocolError(`unexpected message type 0x${code} during COPY from stdin`);
    } catch (error) {
      throw error instanceof ProtocolError ? this.#owner.abort(error) : error;
    }
  }
}
