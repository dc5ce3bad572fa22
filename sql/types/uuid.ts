import { compareBytes } from './bytea.ts';
import { exactly, invalidInput } from './errors.ts';
import type { SqlType } from './type.ts';

function hyphenate(hex: string): string {
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

function send(value: string): Buffer {
  return Buffer.from(value.replaceAll('-', ''), 'hex');
}

const keyBytes = Array.from({ length: 16 }, () => 0);
const hexDigit = (code: number): number => (code & 15) + (code >> 6) * 9;

function encodeKey(value: string): string {
  for (let i = 0, at = 0; i < 16; i++, at += 2) {
    if (value.charCodeAt(at) === 0x2d) at++;
    keyBytes[i] = hexDigit(value.charCodeAt(at)) * 16 + hexDigit(value.charCodeAt(at + 1));
  }
  return String.fromCharCode(...keyBytes);
}

/** A value is its canonical text, which sorts as its bytes do. */
export const uuidType: SqlType<string> = {
  oid: 2950,
  name: 'uuid',
  displayName: 'uuid',
  category: 'U',
  preferred: false,
  length: 16,
  input(text) {
    if (/^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text)) return text;
    const bare = text.startsWith('{') && text.endsWith('}') ? text.slice(1, -1) : text;
    if (!/^[0-9a-f]{4}(?:-?[0-9a-f]{4}){7}$/i.test(bare)) throw invalidInput('uuid', text);
    return hyphenate(bare.replaceAll('-', '').toLowerCase());
  },
  output: (value) => value,
  receive: (bytes) => hyphenate(exactly(bytes, 16).toString('hex')),
  send,
  ordering: {
    compare: compareBytes,
    hashKey: (value) => value,
    encodeKey,
  },
};
