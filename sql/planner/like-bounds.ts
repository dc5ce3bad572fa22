/** The range of text that a LIKE pattern can match, computed for each run from the pattern. */
import type { ScalarRoutine } from '../functions/routine.ts';
import { textType } from '../types/builtin.ts';

const lastCharacter = '\u{10ffff}';

export function fixedStart(pattern: string): string {
  const end = pattern.search(/[%_\\]|\u{10ffff}/u);
  return end < 0 ? pattern : pattern.slice(0, end);
}

/** The start with its last character raised by one, which passes over the surrogates. */
function above(start: string): string | undefined {
  const characters = [...start];
  const last = characters.pop()?.codePointAt(0);
  if (last === undefined) return undefined;
  return characters.join('') + String.fromCodePoint(last === 0xd7ff ? 0xe000 : last + 1);
}

function bound(name: string, ofStart: (start: string) => string): ScalarRoutine {
  return {
    kind: 'scalar',
    name,
    parameters: [textType],
    returns: textType,
    volatility: 'immutable',
    strict: true,
    implement: () => (_, pattern) => ofStart(fixedStart(pattern as string)),
  };
}

export const likeLowerBound = bound('like_lower_bound', (start) => start);
/** With no fixed start, it is above any text short enough to be a key. */
export const likeUpperBound = bound(
  'like_upper_bound',
  (start) => above(start) ?? lastCharacter.repeat(2100),
);
