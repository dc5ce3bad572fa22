import { noteValue } from '../memory.ts';
import { checkLength } from './errors.ts';

const sliceLength = 64 * 1024;

/**
 * `text.replace` for a global pattern that matches single characters. V8 keeps tens of bytes for
 * each match until the call ends, so a long text is done in slices.
 */
export function replaceCharacters(
  text: string,
  pattern: RegExp,
  replace: (character: string) => string,
): string {
  if (text.length <= sliceLength) return text.replace(pattern, replace);
  let result = '';
  for (let at = 0; at < text.length; at += sliceLength) {
    result += noteValue(text.slice(at, at + sliceLength).replace(pattern, replace));
    checkLength(result.length);
  }
  return noteValue(result);
}

export function doubled(character: string): string {
  return character + character;
}
