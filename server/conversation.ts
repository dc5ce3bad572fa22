import { Signal, type BackendWriter } from '../net/postgres/backend.ts';
import {
  allText,
  Frontend,
  readBind,
  readExecute,
  readParse,
  readTarget,
  readText,
  sessionLimits,
} from '../net/postgres/frontend.ts';
import type { MessageReader } from '../net/postgres/message-reader.ts';
import { ProtocolError } from '../net/postgres/protocol-error.ts';
import { SqlError, unsupported } from '../sql/errors.ts';
import { largeValueBytes, noteAllocation } from '../sql/memory.ts';
import type { ResultColumn } from '../sql/session/client.ts';
import { QueryProtocol } from '../sql/session/protocol.ts';
import type { Session } from '../sql/session/session.ts';
import { andThen } from '../txn/eager.ts';
import type { Task } from '../txn/task.ts';
import type { Channel } from './sockets/channel.ts';
import type { RequestTimer } from './monitoring/request-timer.ts';

/** A pipeline of short statements looks at the clock once in this many messages. */
const messagesPerPause = 16;

export interface ConversationOwner {
  readonly isEnding: boolean;
  readonly requestTimer: RequestTimer | undefined;
  /** Throws if the connection is ending. */
  checkOpen(): void;
  /** The client said goodbye. */
  onDrop(): void;
  /** A request has failed with `cause`, and the client gets `error`. */
  onError(error: SqlError, cause: unknown): void;
}

/** Gives the codec's errors the shape of all others. */
export function fromProtocolError<T>(error: T): T | SqlError {
  return error instanceof ProtocolError ? new SqlError(error.code, error.message) : error;
}

/** The requests of a client that has logged in, and their replies. */
export class Conversation {
  readonly #channel: Channel;
  readonly #reader: MessageReader;
  readonly #writer: BackendWriter;
  readonly #session: Session;
  readonly #protocol: QueryProtocol;
  readonly #owner: ConversationOwner;
  /** An extended-query message failed, so the rest of its batch is void. */
  #skippingToSync = false;

  constructor(channel: Channel, session: Session, owner: ConversationOwner) {
    this.#channel = channel;
    this.#reader = channel.reader;
    this.#writer = channel.writer;
    this.#session = session;
    this.#protocol = new QueryProtocol(session);
    this.#owner = owner;
  }

  greet(secretKey: number): void {
    this.#reportSettings();
    this.#writer.backendKeyData(this.#session.id, secretKey);
    this.#ready();
  }

  /** Answers every whole message that has come. Whatever it throws ends the connection. */
  *serve(): Task<void> {
    for (let served = 1; ; served++) {
      this.#owner.checkOpen();
      const type = this.#reader.next(sessionLimits);
      if (type === 0) return this.#channel.checkBacklog();
      if (type === Frontend.terminate) return this.#owner.onDrop();
      if (this.#skippingToSync && type !== Frontend.sync) continue;
      this.#owner.requestTimer?.onMessage();
      const endsBatch =
        type === Frontend.query || type === Frontend.sync || type === Frontend.functionCall;
      try {
        if (this.#reader.remaining >= largeValueBytes) noteAllocation(2 * this.#reader.remaining);
        const work = this.#answer(type);
        if (work) yield* work;
        if (!endsBatch && this.#shouldGiveWay(served)) yield* this.#giveWay();
      } catch (error) {
        yield* this.#report(error);
        this.#skippingToSync = !endsBatch;
      }
      if (!endsBatch) continue;
      this.#ready();
      if (this.#shouldGiveWay(served)) yield* this.#giveWay();
    }
  }

  #reportSettings(): void {
    const reports = this.#session.settings.takeReports();
    if (reports) for (const [name, value] of reports) this.#writer.parameterStatus(name, value);
  }

  #ready(): void {
    this.#skippingToSync = false;
    this.#reportSettings();
    this.#writer.readyForQuery(this.#session.status);
    this.#owner.requestTimer?.onAnswered();
    this.#channel.send();
  }

  /** Gives the work that is left, if there may be any. */
  #answer(type: number): Task<void> | void {
    const reader = this.#reader;
    const protocol = this.#protocol;
    switch (type) {
      case Frontend.query:
        return protocol.query(readText(reader));
      case Frontend.parse: {
        const { name, text, typeOids } = readParse(reader);
        return andThen(protocol.parse(name, text, typeOids), this.#parsed);
      }
      case Frontend.bind: {
        const { portal, statement, values, resultFormats } = readBind(reader);
        return andThen(protocol.bind(portal, statement, values, resultFormats), this.#bound);
      }
      case Frontend.describe: {
        const { isPortal, name } = readTarget(reader, 'DESCRIBE');
        if (!isPortal) return this.#describeStatement(name);
        const { columns, formats } = protocol.describePortal(name);
        return this.#describeRows(columns, formats);
      }
      case Frontend.execute: {
        const { portal, maxRows } = readExecute(reader);
        return andThen(protocol.execute(portal, maxRows), this.#executed);
      }
      case Frontend.close: {
        const { isPortal, name } = readTarget(reader, 'CLOSE');
        if (isPortal) protocol.closePortal(name);
        else protocol.closeStatement(name);
        return this.#writer.signal(Signal.closeComplete);
      }
      case Frontend.sync:
        reader.finish();
        return protocol.sync();
      case Frontend.flush:
        reader.finish();
        return this.#channel.send();
      case Frontend.functionCall:
        throw unsupported('the function call protocol');
      default:
      // COPY data that was already on its way when the COPY failed.
    }
  }

  readonly #parsed = (): void => this.#writer.signal(Signal.parseComplete);

  readonly #bound = (): void => this.#writer.signal(Signal.bindComplete);

  readonly #executed = (outcome: 'complete' | 'suspended'): void => {
    if (outcome === 'suspended') this.#writer.signal(Signal.portalSuspended);
  };

  *#describeStatement(name: string): Task<void> {
    const { parameterTypes, columns } = yield* this.#protocol.describeStatement(name);
    this.#writer.parameterDescription(parameterTypes);
    this.#describeRows(columns, allText);
  }

  #describeRows(columns: readonly ResultColumn[] | undefined, formats: readonly number[]): void {
    if (columns) this.#writer.rowDescription(columns, formats);
    else this.#writer.signal(Signal.noData);
  }

  *#report(thrown: unknown): Task<void> {
    if (this.#owner.isEnding) throw thrown;
    const error = yield* this.#session.fail(fromProtocolError(thrown));
    this.#owner.onError(error, thrown);
    this.#writer.report('ERROR', error);
    this.#channel.send();
  }

  #shouldGiveWay(served: number): boolean {
    return this.#channel.congested || served % messagesPerPause === 0;
  }

  /** Lets the peer catch up and other sessions run. Inside a batch, a cancel can land here. */
  *#giveWay(): Task<void> {
    this.#owner.checkOpen();
    if (this.#channel.congested) yield* this.#channel.drain();
    const pause = this.#session.server.pacer.pause();
    if (pause) yield pause;
  }
}
