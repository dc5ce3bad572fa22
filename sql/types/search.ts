/** V8's own search looks at no more of a part than this, and can take quadratic time beyond. */
const nativeLengthMax = 250;

/** `text.indexOf(part, from)`, in time that is linear for any part. */
export function search(text: string, part: string, from = 0): number {
  if (part.length <= nativeLengthMax) return text.indexOf(part, from);
  if (part.length > text.length - from) return -1;
  // Knuth, Morris and Pratt: how much of the part still matches after a mismatch at each place.
  const fallbacks = new Int32Array(part.length + 1);
  const extend = (matched: number, unit: number): number => {
    let length = matched;
    while (length > 0 && part.charCodeAt(length) !== unit) length = fallbacks[length];
    return part.charCodeAt(length) === unit ? length + 1 : 0;
  };
  for (let at = 1; at < part.length; at++) {
    fallbacks[at + 1] = extend(fallbacks[at], part.charCodeAt(at));
  }
  for (let at = from, matched = 0; at < text.length; at++) {
    matched = extend(matched, text.charCodeAt(at));
    if (matched === part.length) return at + 1 - matched;
  }
  return -1;
}
