/** What input functions share. Only ASCII white space may surround a value. */

export function isSpace(code: number): boolean {
  return code === 32 || (code >= 9 && code <= 13);
}

export function trimSpace(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && isSpace(text.charCodeAt(start))) start++;
  while (end > start && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}

/** The length of `text` without its trailing run of one character. */
export function lengthWithoutTrailing(text: string, code: number): number {
  let end = text.length;
  while (end > 0 && text.charCodeAt(end - 1) === code) end--;
  return end;
}

export function trimZeros(digits: string): string {
  return digits.slice(0, lengthWithoutTrailing(digits, 48));
}

const twoDigits = Array.from({ length: 100 }, (_, value) => String(value).padStart(2, '0'));

export function zeroPad(value: number | bigint, width: number): string {
  const short = width === 2 && typeof value === 'number' ? twoDigits[value] : undefined;
  return short ?? String(value).padStart(width, '0');
}

/** NaN or an infinity, if `word` spells one. */
export function parseNonFinite(word: string): number | undefined {
  if (/^nan$/i.test(word)) return NaN;
  if (/^[+-]?inf(?:inity)?$/i.test(word)) return word[0] === '-' ? -Infinity : Infinity;
  return undefined;
}
