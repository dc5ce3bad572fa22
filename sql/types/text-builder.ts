import { noteAllocation } from '../memory.ts';
import { checkLength } from './errors.ts';

const chunkUnits = 16 * 1024;
/** A longer piece is joined on as it is, without being copied. */
const copiedLengthMax = 256;

const units = new Uint16Array(chunkUnits + copiedLengthMax);
const wide = Buffer.from(units.buffer);
const narrow = Buffer.alloc(units.length);

/**
 * Makes a text of many small pieces, with no object for any of them. All builders share one buffer,
 * so one must be finished or abandoned before the next is made.
 */
export class TextBuilder {
  #finished = '';
  #length = 0;
  /** All the units in the buffer, ORed together. */
  #bits = 0;

  appendUnit(unit: number): void {
    units[this.#length++] = unit;
    this.#bits |= unit;
    if (this.#length >= chunkUnits) this.#flush();
  }

  append(text: string, start = 0, end = text.length): void {
    if (end - start > copiedLengthMax) {
      this.#flush();
      return this.#join(text.slice(start, end));
    }
    let length = this.#length;
    let bits = this.#bits;
    for (let at = start; at < end; at++) bits |= units[length++] = text.charCodeAt(at);
    this.#length = length;
    this.#bits = bits;
    if (length >= chunkUnits) this.#flush();
  }

  finish(): string {
    this.#flush();
    return this.#finished;
  }

  #flush(): void {
    const length = this.#length;
    if (this.#bits > 0xff) this.#join(wide.toString('utf16le', 0, 2 * length));
    else {
      for (let at = 0; at < length; at++) narrow[at] = units[at];
      this.#join(narrow.toString('latin1', 0, length));
    }
    this.#length = this.#bits = 0;
  }

  #join(piece: string): void {
    checkLength(this.#finished.length + piece.length);
    // Once as a piece, and once more when the whole is first read.
    noteAllocation(2 * piece.length);
    this.#finished += piece;
  }
}

/** `replace` gets each code point, and gives nothing to keep it. It must not use a builder itself. */
export function mapCharacters(text: string, replace: (code: number) => string | undefined): string {
  const result = new TextBuilder();
  let copied = 0;
  for (let at = 0; at < text.length;) {
    const code = text.codePointAt(at) as number;
    const replacement = replace(code);
    const start = at;
    at += code > 0xffff ? 2 : 1;
    if (replacement === undefined) continue;
    result.append(text, copied, start);
    result.append(replacement);
    copied = at;
  }
  if (copied === 0) return text;
  result.append(text, copied);
  return result.finish();
}
