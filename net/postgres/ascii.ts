/** Makes strings of short ASCII fields without calling into Node, which costs more than they do. */

export const shortTextBytes = 8;

/** `length` is at most `shortTextBytes`. What follows it in the buffer does not matter. */
export function shortText(bytes: Buffer, at: number, length: number): string {
  if (length < 2) return length === 0 ? '' : String.fromCharCode(bytes[at]);
  const last = at + length - 1;
  const text = String.fromCharCode(
    bytes[at],
    bytes[at + 1],
    bytes[Math.min(at + 2, last)],
    bytes[Math.min(at + 3, last)],
    bytes[Math.min(at + 4, last)],
    bytes[Math.min(at + 5, last)],
    bytes[Math.min(at + 6, last)],
    bytes[last],
  );
  return text.slice(0, length);
}

export const nameBytesMax = 64;

/** By a hash of their bytes. A collision only replaces the older one. */
const recentNames = new Array<string>(1024).fill('');

/**
 * For what clients send again and again. The same string comes back each time, so a `Map` that has
 * it as a key neither hashes nor compares its characters.
 */
export function recurringName(bytes: Buffer, at: number, length: number): string {
  let hash = 0;
  for (let index = 0; index < length; index++) hash = (Math.imul(hash, 31) + bytes[at + index]) | 0;
  const slot = hash & (recentNames.length - 1);
  const known = recentNames[slot];
  let same = 0;
  if (known.length !== length) same = -1;
  else while (same < length && known.charCodeAt(same) === bytes[at + same]) same++;
  return same === length ? known : (recentNames[slot] = bytes.toString('latin1', at, at + length));
}
