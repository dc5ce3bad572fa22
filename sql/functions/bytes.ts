/** Functions on `bytea`: encodings and hashes. Also random uuids. */
import { createHash, randomUUID } from 'node:crypto';
import type { Bytes } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { byteaType, int4Type, int8Type, nameType, textType, uuidType } from '../types/builtin.ts';
import { decodeEscapes, decodeHex, encodeHex, toBuffer } from '../types/bytea.ts';
import { encodingNamed } from '../types/encodings.ts';
import { checkLength, invalidParameter } from '../types/errors.ts';
import { replaceCharacters } from '../types/escaping.ts';
import { checkInt4, type Int8 } from '../types/integer.ts';
import { mapCharacters } from '../types/text-builder.ts';
import { decodeUtf8, toUtf8 } from '../types/unicode.ts';
import { defineScalar, stable, volatile } from './define.ts';

interface Codec {
  encode(bytes: Bytes): string;
  decode(text: string): Bytes;
}

function decodeBase64(text: string): Bytes {
  const symbols = replaceCharacters(text, /[ \t\r\n]/g, () => '');
  const bad = /[^A-Za-z0-9+/=]/u.exec(symbols);
  if (bad)
    throw invalidParameter(`invalid symbol "${bad[0]}" found while decoding base64 sequence`);
  const padding = symbols.indexOf('=');
  if (padding >= 0 && padding % 4 < 2)
    throw invalidParameter('unexpected "=" while decoding base64 sequence');
  if (symbols.length % 4 !== 0 || /=[^=]/.test(symbols)) {
    throw invalidParameter(
      'invalid base64 end sequence',
      'Input data is missing padding, is truncated, or is otherwise corrupted.',
    );
  }
  return Buffer.from(symbols, 'base64').toString('latin1');
}

function encodeBase64(bytes: Bytes): string {
  checkLength(bytes.length * 1.4);
  // Only full groups end a line, so padding never does.
  return toBuffer(bytes)
    .toString('base64')
    .replace(/[^=]{76}/g, '$&\n');
}

function encodeEscapes(bytes: Bytes): string {
  return mapCharacters(bytes, (byte) => {
    if (byte === 0 || byte >= 0x80) return `\\${byte.toString(8).padStart(3, '0')}`;
    return byte === 0x5c ? '\\\\' : undefined;
  });
}

const codecs = new Map<string, Codec>([
  ['hex', { encode: encodeHex, decode: decodeHex }],
  ['base64', { encode: encodeBase64, decode: decodeBase64 }],
  ['escape', { encode: encodeEscapes, decode: decodeEscapes }],
]);

function codecNamed(name: string): Codec {
  const codec = codecs.get(name.toLowerCase());
  if (!codec) throw invalidParameter(`unrecognized encoding: "${name}"`);
  return codec;
}

defineScalar('encode', [byteaType, textType], textType, (_, bytes, name) =>
  codecNamed(name).encode(bytes),
);
defineScalar('decode', [textType, textType], byteaType, (_, text, name) =>
  codecNamed(name).decode(text),
);

defineScalar(
  'convert_to',
  [textType, nameType],
  byteaType,
  (_, text, encoding) => encodingNamed(encoding)?.encode(text).toString('latin1') ?? toUtf8(text),
  stable,
);
defineScalar(
  'convert_from',
  [byteaType, nameType],
  textType,
  (_, bytes, encoding) =>
    encodingNamed(encoding)?.decode(toBuffer(bytes)) ?? decodeUtf8(toBuffer(bytes)),
  stable,
);

defineScalar('md5', [textType], textType, (_, text) =>
  createHash('md5').update(text).digest('hex'),
);
defineScalar('md5', [byteaType], textType, (_, bytes) =>
  createHash('md5').update(bytes, 'latin1').digest('hex'),
);
for (const name of ['sha224', 'sha256', 'sha384', 'sha512']) {
  defineScalar(name, [byteaType], byteaType, (_, bytes) =>
    createHash(name).update(bytes, 'latin1').digest('binary'),
  );
}

function checkIndex(index: Int8, count: number): number {
  if (index >= 0 && index < count) return Number(index);
  throw new SqlError('2202E', `index ${index} out of valid range, 0..${count - 1}`);
}

function withByte(bytes: Bytes, index: number, byte: number): Bytes {
  return bytes.slice(0, index) + String.fromCharCode(byte & 255) + bytes.slice(index + 1);
}

defineScalar('octet_length', [byteaType], int4Type, (_, bytes) => bytes.length);
defineScalar('bit_length', [byteaType], int4Type, (_, bytes) => checkInt4(bytes.length * 8));
defineScalar('bit_count', [byteaType], int8Type, (_, bytes) => {
  let count = 0;
  for (const byte of toBuffer(bytes)) for (let rest = byte; rest > 0; rest &= rest - 1) count++;
  return count;
});
defineScalar('get_byte', [byteaType, int4Type], int4Type, (_, bytes, index) =>
  bytes.charCodeAt(checkIndex(index, bytes.length)),
);
defineScalar('set_byte', [byteaType, int4Type, int4Type], byteaType, (_, bytes, index, byte) =>
  withByte(bytes, checkIndex(index, bytes.length), byte),
);
defineScalar('get_bit', [byteaType, int8Type], int4Type, (_, bytes, index) => {
  const bit = checkIndex(index, bytes.length * 8);
  return (bytes.charCodeAt(bit >>> 3) >> (bit & 7)) & 1;
});
defineScalar('set_bit', [byteaType, int8Type, int4Type], byteaType, (_, bytes, index, value) => {
  const bit = checkIndex(index, bytes.length * 8);
  if (value !== 0 && value !== 1) throw invalidParameter('new bit must be 0 or 1');
  const cleared = bytes.charCodeAt(bit >>> 3) & ~(1 << (bit & 7));
  return withByte(bytes, bit >>> 3, cleared | (value << (bit & 7)));
});

defineScalar('gen_random_uuid', [], uuidType, () => randomUUID(), volatile);
