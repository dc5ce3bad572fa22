/**
 * V8's deserializer allocates whatever length an array claims, so five bytes can cost 256 MB. One
 * pass over the tags first shows that they are those of plain data, and that the lengths are earned.
 */
const Payload = { refused: 0, none: 1, number: 2, twoNumbers: 3, double: 4, bytes: 5, array: 6 };

const payloads = new Uint8Array(256);
for (const [tags, payload] of [
  // Padding, undefined, null, true, false, a hole, and the start of an object, a map and a set.
  ["\0_0TF-o;'", Payload.none],
  // The version, integers, a reference, and the end of an object, a map and a set.
  ['\xffIU^{:,', Payload.number],
  // The end of a dense and of a sparse array.
  ['$@', Payload.twoNumbers],
  ['N', Payload.double],
  // Strings of one byte and of two bytes to a character.
  ['"c', Payload.bytes],
  ['Aa', Payload.array],
] as const) {
  for (const tag of tags) payloads[tag.charCodeAt(0)] = payload;
}

/** Throws unless deserializing `bytes` takes memory in proportion to their number. */
export function checkPlainData(bytes: Uint8Array): void {
  let at = 0;
  function varint(): number {
    for (let value = 0, scale = 1; scale < 2 ** 35; scale *= 0x80) {
      const byte = bytes[at++];
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new Error('a frame holds a malformed number');
  }
  let elements = 0;
  while (at < bytes.length) {
    const payload = payloads[bytes[at++]];
    if (payload === Payload.refused) throw new Error('a frame holds more than plain data');
    if (payload === Payload.none) continue;
    const number = payload === Payload.double ? 8 : varint();
    if (payload === Payload.double || payload === Payload.bytes) at += number;
    else if (payload === Payload.array) elements += number;
    else if (payload === Payload.twoNumbers) varint();
  }
  if (elements > bytes.length) throw new Error('a frame claims more elements than it has bytes');
}
