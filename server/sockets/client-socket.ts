/**
 * A socket whose small messages go around Node's streams, which cost as much as a short statement.
 * Node offers a reusable read buffer only to a socket that is made with it, and does not offer the
 * descriptor at all. So this file, and no other, reaches for the accepted socket's `_handle`.
 */
import { writeSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import type { ReplyOwner, ReplyThread } from './reply-thread.ts';

interface WithHandle {
  _handle: { readonly fd: number } | null;
}

const readBuffer = Buffer.allocUnsafeSlow(64 * 1024);

export class ClientSocket extends Socket implements ReplyOwner {
  /** Takes the place of the `data` event. All sockets read into the same buffer. */
  onBytes: ((buffer: Buffer, length: number) => void) | undefined;
  /** Negative on Windows. */
  readonly descriptor: number;
  #thread: ReplyThread | undefined;
  #repliesQueued = 0;

  /** `accepted` has never been read. It is left empty, and counts for its server until this closes. */
  constructor(accepted: Socket) {
    const donor = accepted as Socket & WithHandle;
    const handle = donor._handle;
    const callback = (length: number): void => this.onBytes?.(readBuffer, length);
    const onread = { buffer: readBuffer, callback };
    super({ handle, onread, allowHalfOpen: true } as SocketConstructorOpts);
    this.descriptor = handle?.fd ?? -1;
    donor._handle = null;
    this.once('close', () => accepted.destroy());
  }

  /** Writes up to `replyBytesMax`, through `thread` if that has room. It keeps no hold on `buffer`. */
  send(buffer: Buffer, length: number, thread: ReplyThread | undefined): void {
    (this.#thread ?? thread)?.collect();
    // To stay behind a reply that is still queued, it is cheaper to queue than to wait.
    const via = this.#repliesQueued > 0 ? this.#thread : thread;
    if (via?.hasRoom && this.#isClear()) {
      this.#thread = via;
      return via.add(this, buffer, length, this.#repliesQueued++ > 0);
    }
    this.settle();
    let written = 0;
    try {
      if (this.#isClear()) written = writeSync(this.descriptor, buffer, 0, length);
    } catch {
      // The socket is full, or the stream will meet the same error.
    }
    if (written < length) this.write(Buffer.from(buffer.subarray(written, length)));
  }

  /** Due before any use as a stream. Afterwards all replies are written or in the stream's buffer. */
  settle(): void {
    while (this.#repliesQueued > 0) this.#thread?.collectNext();
  }

  onReplyDone(rest: Buffer | undefined): void {
    this.#repliesQueued--;
    if (rest && !this.destroyed) this.write(rest);
  }

  /** Every way to close the descriptor passes through here. */
  override _destroy(error: Error | null, done: (error?: Error | null) => void): void {
    this.settle();
    super._destroy(error, done);
  }

  #isClear(): boolean {
    return this.descriptor >= 0 && this.writable && this.writableLength === 0;
  }
}
