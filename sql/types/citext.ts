/** The type of the extension `citext`: text that compares as if it were in lower case. */
import { textOrdering, textType } from './text.ts';
import type { SqlType } from './type.ts';
import { lowerCase } from './unicode.ts';

export const citextType: SqlType<string> = {
  ...textType,
  // PostgreSQL gives it a new oid in each database. No built-in type has this one.
  oid: 9800,
  name: 'citext',
  displayName: 'citext',
  preferred: false,
  ordering: {
    compare: (left, right) => textOrdering.compare(lowerCase(left), lowerCase(right)),
    hashKey: (text) => lowerCase(text),
    encodeKey: (text) => textOrdering.encodeKey(lowerCase(text)),
  },
};
