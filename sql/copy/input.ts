import type { Task } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import type { Client } from '../session/client.ts';
import { valueLengthMax } from '../types/errors.ts';
import type { Row } from '../types/type.ts';

/** The rows of one COPY FROM, in whichever format. */
export interface RowSource {
  /** Waits for more input. False at its end. */
  fill(): Task<boolean>;
  /** Sets the copied columns of `row`. False when `fill` must be called first. */
  next(row: Row): boolean;
  /** Names the row that was read last, for `describe`. Good until the next `fill`. */
  mark(): Mark;
  /** The part of an error's context that follows the table's name. */
  describe(mark: Mark, withText: boolean): string;
  /** Likewise for an error that `fill` or `next` threw. */
  describeFailure(): string | undefined;
}

export interface Mark {
  readonly line: number;
  readonly start: number;
  readonly end: number;
}

const blockBytes = 64 * 1024;

/** Joins the client's chunks, which may be cut anywhere, into blocks that are worth parsing. */
export class Input {
  ended = false;
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
  }

  /**
   * Gives `kept` followed by new bytes. A parser that holds `pending` bytes of an unfinished row
   * gets at least as many again, so that starting the row over stays linear in its length.
   */
  *read(kept: Buffer, pending: number): Task<Buffer> {
    if (pending > valueLengthMax) {
      throw new SqlError('54000', `COPY row is longer than ${valueLengthMax} bytes`);
    }
    const wanted = Math.min(Math.max(blockBytes, pending), valueLengthMax / 4);
    const chunks = [kept];
    for (let size = 0; size < wanted && !this.ended;) {
      const chunk = yield* this.#client.readCopyData();
      if (chunk === undefined) this.ended = true;
      else if (chunk.length > 0) size += chunks[chunks.push(chunk) - 1].length;
    }
    return Buffer.concat(chunks);
  }

  /** Discards what follows the end-of-data marker. The client can still fail the COPY. */
  *skipRest(): Task<void> {
    while (!this.ended) this.ended = (yield* this.#client.readCopyData()) === undefined;
  }
}
