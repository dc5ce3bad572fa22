/**
 * The type of `ctid`, which here is the row's key. Statements can tell rows apart by it, but it names
 * no place on a page, so it has no text and cannot be stored.
 */
import { unsupported } from '../errors.ts';
import { byteaType } from './bytea.ts';
import type { SqlType } from './type.ts';

function refuse(): never {
  throw unsupported('a ctid outside the statement that reads it');
}

export const tidType: SqlType<string> = {
  oid: 27,
  name: 'tid',
  displayName: 'tid',
  category: 'P',
  preferred: false,
  length: -1,
  input: refuse,
  output: refuse,
  receive: (bytes, context) => (context ? refuse() : byteaType.receive(bytes)),
  send: (key, context) => (context ? refuse() : byteaType.send(key)),
  ordering: byteaType.ordering,
};
