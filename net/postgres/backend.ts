/** The messages that a server sends, in version 3.0 of the protocol. */
import { isBinary, protocolVersion } from './frontend.ts';
import { MessageWriter } from './message-writer.ts';

export interface FieldDescription {
  readonly name: string;
  readonly tableId: number;
  readonly columnNumber: number;
  readonly type: { readonly oid: number; readonly length: number };
  readonly modifier: number;
}

const fieldCodes = [
  ['detail', 'D'],
  ['hint', 'H'],
  ['position', 'P'],
  ['where', 'W'],
  ['schema', 's'],
  ['table', 't'],
  ['column', 'c'],
  ['dataType', 'd'],
  ['constraint', 'n'],
  ['routine', 'R'],
] as const;

/** The content of an ErrorResponse or a NoticeResponse. */
export interface Report {
  readonly code: string;
  readonly message: string;
  readonly fields?: { readonly [name in (typeof fieldCodes)[number][0]]?: string | number };
}

const authenticationCodes = { ok: 0, sasl: 10, saslContinue: 11, saslFinal: 12 };

/** The messages that have no body. */
export const Signal = {
  parseComplete: '1',
  bindComplete: '2',
  closeComplete: '3',
  copyDone: 'c',
  emptyQuery: 'I',
  noData: 'n',
  portalSuspended: 's',
} as const;

/** The last encoding of each list of fields. */
const rowDescriptions = new WeakMap<
  readonly FieldDescription[],
  { readonly formats: readonly number[]; readonly bytes: Uint8Array }
>();

function sameFormats(left: readonly number[], right: readonly number[]): boolean {
  return (
    left === right || (left.length === right.length && left.every((code, at) => code === right[at]))
  );
}

export class BackendWriter extends MessageWriter {
  /** The answer to SSLRequest and GSSENCRequest: one byte, with no framing. */
  answerEncryption(accepted: boolean): void {
    this.append(Buffer.from(accepted ? 'S' : 'N'));
  }

  negotiateProtocolVersion(unknownExtensions: readonly string[]): void {
    this.begin('v').int32(protocolVersion).int32(unknownExtensions.length);
    for (const name of unknownExtensions) this.cstring(name);
    this.end();
  }

  authentication(step: keyof typeof authenticationCodes, data = ''): void {
    this.begin('R').int32(authenticationCodes[step]).text(data).end();
  }

  parameterStatus(name: string, value: string): void {
    this.begin('S').cstring(name).cstring(value).end();
  }

  notification(processId: number, channel: string, payload: string): void {
    this.begin('A').int32(processId).cstring(channel).cstring(payload).end();
  }

  backendKeyData(processId: number, secretKey: number): void {
    this.begin('K').int32(processId).int32(secretKey).end();
  }

  readyForQuery(status: 'I' | 'T' | 'E'): void {
    this.begin('Z').byte(status.charCodeAt(0)).end();
  }

  signal(type: (typeof Signal)[keyof typeof Signal]): void {
    this.begin(type).end();
  }

  commandComplete(tag: string): void {
    this.begin('C').cstring(tag).end();
  }

  parameterDescription(types: readonly { readonly oid: number }[]): void {
    this.begin('t').int16(types.length);
    for (const { oid } of types) this.int32(oid);
    this.end();
  }

  /** `fields` must never change, because its encoding is cached. */
  rowDescription(fields: readonly FieldDescription[], formats: readonly number[]): void {
    const cached = rowDescriptions.get(fields);
    if (cached && sameFormats(cached.formats, formats)) return this.append(cached.bytes);
    const start = this.length;
    this.begin('T').int16(fields.length);
    for (const [index, { name, tableId, columnNumber, type, modifier }] of fields.entries()) {
      this.cstring(name).int32(tableId).int16(columnNumber).int32(type.oid).int16(type.length);
      this.int32(modifier).int16(Number(isBinary(formats, index)));
    }
    this.end();
    rowDescriptions.set(fields, { formats, bytes: this.copyFrom(start) });
  }

  /** Follow with one `sizedText`, `sizedDigits`, `sizedBytes` or `nullValue` a column, then `end`. */
  beginDataRow(columnCount: number): void {
    this.begin('D').int16(columnCount);
  }

  sizedBytes(bytes: Uint8Array): void {
    this.int32(bytes.length).bytes(bytes);
  }

  nullValue(): void {
    this.int32(-1);
  }

  copyResponse(direction: 'in' | 'out', binary: boolean, columnCount: number): void {
    this.begin(direction === 'in' ? 'G' : 'H')
      .byte(Number(binary))
      .int16(columnCount);
    for (let column = 0; column < columnCount; column++) this.int16(Number(binary));
    this.end();
  }

  copyData(data: Uint8Array): void {
    this.begin('d').bytes(data).end();
  }

  copyLine(pieces: readonly (string | number)[]): void {
    this.begin('d');
    for (const piece of pieces) {
      if (typeof piece === 'string') this.text(piece);
      else this.digits(piece);
    }
    this.end();
  }

  report(severity: 'FATAL' | 'ERROR' | 'WARNING' | 'NOTICE' | 'INFO', report: Report): void {
    this.begin(severity === 'FATAL' || severity === 'ERROR' ? 'E' : 'N');
    this.#field('S', severity).#field('V', severity);
    this.#field('C', report.code).#field('M', report.message);
    for (const [name, code] of fieldCodes) {
      const value = report.fields?.[name];
      if (value !== undefined) this.#field(code, String(value));
    }
    this.byte(0).end();
  }

  /** Messages quote what clients sent, and a zero byte there would begin another field. */
  #field(code: string, value: string): this {
    return this.text(code).cstring(value.replaceAll('\0', '\ufffd'));
  }
}
