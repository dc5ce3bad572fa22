import { exactly, invalidInput } from './errors.ts';
import { trimSpace } from './scanning.ts';
import type { SqlType } from './type.ts';

/** Reads any unambiguous beginning of true, false, yes, no, on and off, or 1 or 0. */
export function parseBoolean(text: string): boolean | undefined {
  const word = trimSpace(text).toLowerCase();
  if (word === '') return undefined;
  if ('true'.startsWith(word) || 'yes'.startsWith(word) || word === 'on' || word === '1')
    return true;
  if ('false'.startsWith(word) || 'no'.startsWith(word) || word === '0') return false;
  return word === 'of' || word === 'off' ? false : undefined;
}

export const boolType: SqlType<boolean> = {
  oid: 16,
  name: 'bool',
  displayName: 'boolean',
  category: 'B',
  preferred: true,
  length: 1,
  input(text) {
    const value = parseBoolean(text);
    if (value === undefined) throw invalidInput('boolean', text);
    return value;
  },
  output: (value) => (value ? 't' : 'f'),
  receive: (bytes) => exactly(bytes, 1)[0] !== 0,
  send: (value) => Buffer.from([value ? 1 : 0]),
  ordering: {
    compare: (left, right) => Number(left) - Number(right),
    hashKey: (value) => value,
    encodeKey: (value) => (value ? '\x02' : '\x01'),
  },
};
