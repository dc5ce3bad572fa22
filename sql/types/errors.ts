/** Errors and limits that many types share. */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';

/** The longest text or bytea that a function builds. JavaScript's strings end at twice this. */
export const valueLengthMax = 2 ** 28;

export function checkLength(length: number): void {
  if (length > valueLengthMax) throw new SqlError('54000', 'requested length too large');
}

/** The most pieces that a value is taken apart into. Each costs tens of bytes of heap. */
export const piecesMax = 2 ** 24;

/** Gives `text` back if it is short enough to be worked on one character at a time. */
export function piecewise(text: string, bytesPerCharacter = 48): string {
  if (text.length > piecesMax) {
    throw new SqlError('54000', `string is too long for this operation`, {
      detail: `The limit is ${piecesMax} characters.`,
    });
  }
  noteAllocation(bytesPerCharacter * text.length);
  return text;
}

export function invalidInput(typeName: string, text: string, code = '22P02'): SqlError {
  return new SqlError(code, `invalid input syntax for type ${typeName}: "${text}"`);
}

export function invalidParameter(message: string, hint?: string): SqlError {
  return new SqlError('22023', message, { hint });
}

export function outOfRange(typeName: string): SqlError {
  return new SqlError('22003', `${typeName} out of range`);
}

export function datetimeOutOfRange(typeName: string): SqlError {
  return new SqlError('22008', `${typeName} out of range`);
}

export function divisionByZero(): SqlError {
  return new SqlError('22012', 'division by zero');
}

export function expectAtLeast(bytes: Buffer, length: number): void {
  if (bytes.length < length) throw new SqlError('08P01', 'insufficient data left in message');
}

/** Gives `bytes` back if a binary value has just this length. */
export function exactly(bytes: Buffer, length: number): Buffer {
  expectAtLeast(bytes, length);
  if (bytes.length > length) throw new SqlError('22P03', 'incorrect binary data format');
  return bytes;
}
