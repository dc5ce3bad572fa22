/** Types that no column can have. */
import { SqlError } from '../errors.ts';
import type { SqlArray } from './array-value.ts';
import { textFormats } from './text.ts';
import type { SqlType, Value } from './type.ts';

/** A literal or parameter whose type is still open. */
export const unknownType: SqlType<string> = {
  oid: 705,
  name: 'unknown',
  displayName: 'unknown',
  category: 'X',
  preferred: false,
  length: -2,
  ...textFormats,
};

/** Its only value is the empty string. */
export const voidType: SqlType<string> = {
  oid: 2278,
  name: 'void',
  displayName: 'void',
  category: 'P',
  preferred: false,
  length: 4,
  input: () => '',
  output: () => '',
  receive: () => '',
  send: () => Buffer.alloc(0),
};

function placeholder<T extends Value>(
  oid: number,
  name: string,
  length: number,
  displayName = name,
): SqlType<T> {
  const refuse = (verb: string) => (): never => {
    throw new SqlError('0A000', `cannot ${verb} a value of type ${name}`);
  };
  return {
    oid,
    name,
    displayName,
    category: 'P',
    preferred: false,
    length,
    input: refuse('accept'),
    output: refuse('display'),
    receive: refuse('accept'),
    send: refuse('display'),
  };
}

export const anyType = placeholder(2276, 'any', 4, '"any"');
export const anyArrayType = placeholder<SqlArray>(2277, 'anyarray', -1);
export const anyElementType = placeholder(2283, 'anyelement', 4);
export const anyNonArrayType = placeholder(2776, 'anynonarray', 4);
export const anyCompatibleType = placeholder(5077, 'anycompatible', 4);
export const anyCompatibleArrayType = placeholder<SqlArray>(5078, 'anycompatiblearray', -1);
export const anyEnumType = placeholder(3500, 'anyenum', 4);
