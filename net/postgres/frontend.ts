/** The messages that a client sends, in version 3.0 of the protocol. */
import type { MessageReader } from './message-reader.ts';
import { ProtocolError } from './protocol-error.ts';

export const Frontend = {
  bind: 0x42,
  close: 0x43,
  copyData: 0x64,
  copyDone: 0x63,
  copyFail: 0x66,
  describe: 0x44,
  execute: 0x45,
  flush: 0x48,
  functionCall: 0x46,
  parse: 0x50,
  password: 0x70,
  query: 0x51,
  sync: 0x53,
  terminate: 0x58,
} as const;

/** Also the limit on every message before login. */
export const smallMessageBytesMax = 10_000;
/** Half of the longest string that V8 can hold, so that a `bytea` this long still has a text. */
const messageBytesMax = 255 * 1024 * 1024;

export const loginLimits = new Int32Array(256);
loginLimits[Frontend.password] = loginLimits[Frontend.terminate] = smallMessageBytesMax;

export const sessionLimits = new Int32Array(256);
for (const name of ['bind', 'copyData', 'functionCall', 'parse', 'query'] as const) {
  sessionLimits[Frontend[name]] = messageBytesMax;
}
for (const name of [
  'close',
  'copyDone',
  'copyFail',
  'describe',
  'execute',
  'flush',
  'sync',
  'terminate',
] as const) {
  sessionLimits[Frontend[name]] = smallMessageBytesMax;
}

export const protocolVersion = 3 << 16;

const requestCodes = { cancel: 80877102, ssl: 80877103, gss: 80877104 };

export interface Startup {
  readonly kind: 'startup';
  readonly version: number;
  readonly parameters: Map<string, string>;
  /** The protocol extensions that the client asked for. None is known. */
  readonly extensions: string[];
}

export type OpeningPacket =
  | Startup
  | { readonly kind: 'ssl' | 'gss' }
  | { readonly kind: 'cancel'; readonly processId: number; readonly secretKey: number };

export function readOpeningPacket(reader: MessageReader): OpeningPacket {
  const code = reader.int32();
  if (code === requestCodes.ssl) return { kind: 'ssl' };
  if (code === requestCodes.gss) return { kind: 'gss' };
  if (code === requestCodes.cancel) {
    return { kind: 'cancel', processId: reader.int32(), secretKey: reader.int32() };
  }
  if (code >>> 16 !== protocolVersion >>> 16) {
    const version = `${code >>> 16}.${code & 0xffff}`;
    const message = `unsupported frontend protocol ${version}: server supports 3.0 to 3.0`;
    throw new ProtocolError(message, '0A000');
  }
  const parameters = new Map<string, string>();
  const extensions: string[] = [];
  for (let name = reader.cstring(); name !== ''; name = reader.cstring()) {
    const value = reader.cstring();
    if (name.startsWith('_pq_.')) extensions.push(name);
    else parameters.set(name, value);
  }
  reader.finish();
  return { kind: 'startup', version: code, parameters, extensions };
}

/** The body of Query and of CopyFail. */
export function readText(reader: MessageReader): string {
  const text = reader.cstring();
  reader.finish();
  return text;
}

export function readSaslInitialResponse(reader: MessageReader): {
  mechanism: string;
  response: string;
} {
  const mechanism = reader.cstring();
  const response = reader.text(reader.int32());
  reader.finish();
  return { mechanism, response };
}

export function readParse(reader: MessageReader): {
  name: string;
  text: string;
  typeOids: number[];
} {
  const name = reader.name();
  const text = reader.cstring();
  const typeOids: number[] = [];
  for (let count = reader.uint16(); count > 0; count--) typeOids.push(reader.int32() >>> 0);
  reader.finish();
  return { name, text, typeOids };
}

export interface Bind {
  readonly portal: string;
  readonly statement: string;
  /** Strings for the text format and buffers for the binary one. */
  readonly values: (string | Buffer | null)[];
  readonly resultFormats: readonly number[];
}

export const allText: readonly number[] = [];

/** `formats` has no code for all text, one for all positions, or one for each. */
export function isBinary(formats: readonly number[], position: number): boolean {
  return formats.length > 0 && formats[formats.length === 1 ? 0 : position] === 1;
}

function readFormats(reader: MessageReader): readonly number[] {
  const count = reader.uint16();
  let formats: number[] | undefined;
  for (let index = 0; index < count; index++) {
    const code = reader.uint16();
    if (code > 1)
      throw new ProtocolError(`unsupported format code: ${(code << 16) >> 16}`, '22023');
    // libpq spells out "all text" as a single zero.
    if (count > 1 || code !== 0) (formats ??= []).push(code);
  }
  return formats ?? allText;
}

export function readBind(reader: MessageReader): Bind {
  const portal = reader.name();
  const statement = reader.name();
  const parameterFormats = readFormats(reader);
  const count = reader.uint16();
  if (parameterFormats.length > 1 && parameterFormats.length !== count) {
    throw new ProtocolError(
      `bind message has ${parameterFormats.length} parameter formats but ${count} parameters`,
    );
  }
  // The count is checked against the message only as values are read, but it is at most 65,535.
  const values: Bind['values'] = new Array(count);
  for (let index = 0; index < count; index++) {
    const length = reader.int32();
    if (length === -1) values[index] = null;
    else if (isBinary(parameterFormats, index)) values[index] = reader.bytes(length);
    else values[index] = reader.text(length);
  }
  const resultFormats = readFormats(reader);
  reader.finish();
  return { portal, statement, values, resultFormats };
}

/** The body of Describe and of Close. */
export function readTarget(
  reader: MessageReader,
  message: 'DESCRIBE' | 'CLOSE',
): { isPortal: boolean; name: string } {
  const subtype = reader.byte();
  const name = reader.name();
  reader.finish();
  const isPortal = subtype === 0x50;
  if (isPortal || subtype === 0x53) return { isPortal, name };
  throw new ProtocolError(`invalid ${message} message subtype ${subtype}`);
}

/** `maxRows` is 0 for no limit. */
export function readExecute(reader: MessageReader): { portal: string; maxRows: number } {
  const portal = reader.name();
  const maxRows = Math.max(reader.int32(), 0);
  reader.finish();
  return { portal, maxRows };
}
