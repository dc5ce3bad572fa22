/**
 * gRPC calls to one etcd member, straight on HTTP/2. A general gRPC client costs a commit more
 * processor time than all of its SQL, for balancing and retries that must not happen here.
 */
import {
  connect,
  constants,
  type ClientHttp2Session,
  type ClientHttp2Stream,
  type IncomingHttpHeaders,
} from 'node:http2';

export interface TlsIdentity {
  readonly ca: Buffer;
  readonly cert?: Buffer;
  readonly key?: Buffer;
}

export const GrpcCode = {
  invalidArgument: 3,
  permissionDenied: 7,
  resourceExhausted: 8,
  failedPrecondition: 9,
  outOfRange: 11,
  unavailable: 14,
  unauthenticated: 16,
} as const;

export class GrpcError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** A message follows a byte that says whether it is compressed, and its length. */
const prefixBytes = 5;
/** HTTP/2's default of 64 kB would take a round trip for each such piece of a log. */
const windowBytes = 16 << 20;
const sessionMegabytesMax = 1024;

export class GrpcChannel {
  readonly #url: string;
  readonly #tls: TlsIdentity | undefined;
  #session: ClientHttp2Session | undefined;
  #answers = 0;
  #isClosed = false;

  constructor(url: string, tls: TlsIdentity | undefined) {
    this.#url = url;
    this.#tls = tls;
  }

  /** Sends the request once. `done` is called once, and never before this returns. */
  call(
    path: string,
    request: Uint8Array,
    deadlineMs: number,
    done: (response: Buffer | GrpcError) => void,
  ): void {
    let response: Buffer | undefined;
    let isDone = false;
    const finish = (result: Buffer | GrpcError): void => {
      if (isDone) return;
      isDone = true;
      clearTimeout(timer);
      done(result);
    };
    const stream = this.#open(
      { ':path': path, 'grpc-timeout': `${Math.ceil(deadlineMs)}m` },
      (message) => (response = message),
      (error) => finish(error ?? response ?? unavailable('the answer is empty')),
    );
    const answers = this.#answers;
    const timer = setTimeout(() => {
      // After a partition, TCP can take minutes to try the old connection again.
      if (answers === this.#answers) stream?.session?.destroy();
      else stream?.close(constants.NGHTTP2_CANCEL);
      finish(unavailable(`no answer within ${deadlineMs} ms`));
    }, deadlineMs);
    stream?.end(framed(request));
  }

  /** For a call with many responses. Returns a function that ends it. */
  subscribe(
    path: string,
    request: Uint8Array,
    onMessage: (message: Buffer) => void,
    onEnd: () => void,
  ): () => void {
    const stream = this.#open({ ':path': path }, onMessage, onEnd);
    stream?.write(framed(request));
    return () => stream?.close(constants.NGHTTP2_CANCEL);
  }

  close(): void {
    this.#isClosed = true;
    this.#session?.destroy();
  }

  #open(
    headers: Record<string, string>,
    onMessage: (message: Buffer) => void,
    onEnd: (error: GrpcError | undefined) => void,
  ): ClientHttp2Stream | undefined {
    let stream: ClientHttp2Stream;
    try {
      const common = { ':method': 'POST', 'content-type': 'application/grpc', te: 'trailers' };
      stream = this.#connected().request(Object.assign(common, headers));
    } catch (error) {
      process.nextTick(onEnd, unavailable((error as Error).message));
      return undefined;
    }
    let status: IncomingHttpHeaders | undefined;
    let isOver = false;
    const end = (error?: Error): void => {
      if (isOver) return;
      isOver = true;
      onEnd(error ? unavailable(((error.cause as Error) ?? error).message) : failureOf(status));
    };
    // An error comes without a body, and then its status is among the headers.
    const note = (received: IncomingHttpHeaders): void => {
      this.#answers++;
      status = received;
    };
    stream.on('response', note).on('trailers', note).on('data', unframing(onMessage));
    stream.on('error', end).on('close', end);
    stream.on('end', () => status?.['grpc-status'] !== undefined && end());
    return stream;
  }

  #connected(): ClientHttp2Session {
    if (this.#isClosed) throw new Error('the connection has been closed');
    if (this.#session && !this.#session.closed && !this.#session.destroyed) return this.#session;
    const session = connect(this.#url, {
      ...this.#tls,
      maxSessionMemory: sessionMegabytesMax,
      settings: { initialWindowSize: windowBytes, enablePush: false },
    });
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(windowBytes));
    // Its streams report the error.
    return (this.#session = session.on('error', () => {}));
  }
}

function unavailable(message: string): GrpcError {
  return new GrpcError(GrpcCode.unavailable, message);
}

function failureOf(status: IncomingHttpHeaders | undefined): GrpcError | undefined {
  const code = status?.['grpc-status'];
  if (code === '0') return undefined;
  if (code !== undefined) return new GrpcError(Number(code), String(status?.['grpc-message']));
  return unavailable(status ? 'it does not answer as etcd does' : 'the connection was closed');
}

function framed(message: Uint8Array): Buffer {
  const frame = Buffer.allocUnsafe(prefixBytes + message.length);
  frame[0] = 0;
  frame.writeUInt32BE(message.length, 1);
  frame.set(message, prefixBytes);
  return frame;
}

function unframing(onMessage: (message: Buffer) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let bytes = 0;
  let needed = prefixBytes;
  return (chunk) => {
    chunks.push(chunk);
    for (bytes += chunk.length; bytes >= needed;) {
      const all = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
      needed = prefixBytes + all.readUInt32BE(1);
      chunks = [all];
      if (bytes < needed) return;
      onMessage(all.subarray(prefixBytes, needed));
      chunks = bytes > needed ? [all.subarray(needed)] : [];
      bytes -= needed;
      needed = prefixBytes;
    }
  };
}
