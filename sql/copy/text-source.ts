/** Turns the text and CSV formats into typed rows. */
import { isUtf8 } from 'node:buffer';
import type { Task } from '../../txn/task.ts';
import type { ColumnDescriptor, TableDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import { clip } from '../storage/violations.ts';
import { type FormatContext, noModifier, type Row, type Value } from '../types/type.ts';
import { decodeUtf8 } from '../types/unicode.ts';
import type { Input, Mark, RowSource } from './input.ts';
import { type CopyOptions, forcedColumns } from './options.ts';
import { badFormat, CsvReader, type RecordReader, TextReader } from './record-reader.ts';

const shownBytesMax = 100;
const byteOrderMark = '\ufeff';

export class TextSource implements RowSource {
  readonly #input: Input;
  readonly #reader: RecordReader;
  readonly #options: CopyOptions;
  readonly #format: FormatContext;
  readonly #positions: readonly number[];
  readonly #columns: readonly ColumnDescriptor[];
  readonly #forceNotNull: readonly boolean[];
  readonly #forceNull: readonly boolean[];
  /** Bytes that could not be decoded yet: a split character, or lines from an invalid one on. */
  #undecoded: Buffer = Buffer.alloc(0);
  #invalid = false;
  #started = false;
  #expectsHeader: boolean;
  /** The field that is being converted, or -1. */
  #field = -1;

  constructor(
    input: Input,
    table: TableDescriptor,
    positions: readonly number[],
    options: CopyOptions,
    format: FormatContext,
  ) {
    const columns = positions.map((position) => table.columns[position]);
    this.#input = input;
    this.#reader = options.format === 'csv' ? new CsvReader(options) : new TextReader(options);
    this.#options = options;
    this.#format = format;
    this.#positions = positions;
    this.#columns = columns;
    this.#forceNotNull = forcedColumns('FORCE_NOT_NULL', options.forceNotNull, columns, table);
    this.#forceNull = forcedColumns('FORCE_NULL', options.forceNull, columns, table);
    this.#expectsHeader = options.header !== false;
  }

  *fill(): Task<boolean> {
    const input = this.#input;
    const reader = this.#reader;
    if (reader.ended) yield* input.skipRest();
    else if (this.#invalid) this.#rejectEncoding();
    if (input.ended) return false;
    const bytes = yield* input.read(this.#undecoded, reader.pendingLength);
    const { encoding } = this.#options;
    const whole = input.ended || encoding ? bytes.length : lastCharacterStart(bytes);
    const isValid = encoding
      ? (part: Buffer) => encoding.validLength(part) === part.length
      : isText;
    const valid = isValid(bytes.subarray(0, whole)) ? whole : validLinesLength(bytes, isValid);
    const text = encoding?.decode(bytes.subarray(0, valid)) ?? bytes.toString('utf8', 0, valid);
    if (!this.#started) this.#rejectForeignMark(bytes);
    const marked = !this.#started && text.startsWith(byteOrderMark);
    this.#started = true;
    this.#invalid = valid < whole;
    this.#undecoded = bytes.subarray(valid);
    reader.append(marked ? text.slice(1) : text, input.ended && !this.#invalid);
    return true;
  }

  next(row: Row): boolean {
    const reader = this.#reader;
    if (!reader.read()) return false;
    if (this.#expectsHeader) {
      this.#expectsHeader = false;
      if (this.#options.header === 'match') this.#matchHeader();
      return this.next(row);
    }
    try {
      this.#convertRecord(row);
    } catch (error) {
      if (error instanceof SqlError) error.fields.hint ??= this.#likelyCause();
      throw error;
    }
    return true;
  }

  #convertRecord(row: Row): void {
    const reader = this.#reader;
    const columns = this.#columns;
    // A row of no columns is an empty line, which reads as one field.
    if (reader.fieldCount > columns.length && (columns.length > 0 || reader.end > reader.start)) {
      throw badFormat('extra data after last expected column');
    }
    for (let i = 0; i < columns.length; i++) {
      if (i === reader.fieldCount) {
        this.#field = -1;
        throw badFormat(`missing data for column "${columns[i].name}"`);
      }
      this.#field = i;
      row[this.#positions[i]] = this.#convert(i);
    }
    this.#field = -1;
  }

  /** Names the usual ways in which a spreadsheet's or an editor's file is not what COPY expects. */
  #likelyCause(): string | undefined {
    const { fields, fieldCount, text, start, end } = this.#reader;
    const { delimiter, format } = this.#options;
    const line = text.slice(start, end);
    if (line.replaceAll(delimiter, '').trim() === '') return 'The line is blank. Remove it.';
    if (/^sep=.$/.test(line))
      return "The line is a spreadsheet's note of its delimiter. Remove it.";
    if (fieldCount === 1 && this.#columns.length > 1) {
      const other = [...'\t;|,'].find((each) => each !== delimiter && line.includes(each));
      return other && `The line may need DELIMITER ${other === '\t' ? "E'\\t'" : `'${other}'`}.`;
    }
    if (fieldCount > this.#columns.length && line.endsWith(delimiter)) {
      return 'The line ends with a delimiter, which starts another field.';
    }
    if (format === 'csv' && this.#field >= 0 && fields[this.#field] === '') {
      return 'Use FORCE_NULL to read a quoted empty field as NULL.';
    }
    const column = this.#columns[this.#field] as ColumnDescriptor | undefined;
    if (
      this.#reader.line === 1 &&
      column?.name.toLowerCase() === fields[this.#field]?.toLowerCase() &&
      column
    ) {
      return 'The line looks like column names. Use HEADER to skip it.';
    }
    if (column?.type.category === 'N' && /^-?[\d.]+,[\d,.]+$/.test(fields[this.#field] ?? '')) {
      return 'Write numbers with a decimal point and without separators of thousands.';
    }
    return undefined;
  }

  mark(): Mark {
    const { line, start, end } = this.#reader;
    return { line, start, end };
  }

  describe({ line, start, end }: Mark, withText: boolean): string {
    if (!withText) return `line ${line}`;
    return `line ${line}: "${clip(this.#reader.text.slice(start, end), shownBytesMax)}"`;
  }

  describeFailure(): string {
    const { line, end, fields } = this.#reader;
    if (this.#field < 0) return this.describe(this.mark(), end >= 0);
    const text = clip(fields[this.#field] ?? this.#options.nullText, shownBytesMax);
    return `line ${line}, column ${this.#columns[this.#field].name}: "${text}"`;
  }

  #convert(i: number): Value {
    const { nullText } = this.#options;
    let text = this.#reader.fields[i];
    if (text === null) {
      if (!this.#forceNotNull[i]) return null;
      text = nullText;
    } else if (this.#forceNull[i] && text === nullText) {
      return null;
    }
    const column = this.#columns[i];
    return fitColumn(column, column.type.input(text, this.#format, column.modifier));
  }

  #matchHeader(): void {
    const { fields, fieldCount } = this.#reader;
    const expected = this.#columns.length;
    if (fieldCount !== expected) {
      throw badFormat(
        `wrong number of fields in header line: got ${fieldCount}, expected ${expected}`,
      );
    }
    for (const [i, { name }] of this.#columns.entries()) {
      if (fields[i] === name) continue;
      const got =
        fields[i] === null ? `null value ("${this.#options.nullText}")` : `"${fields[i]}"`;
      throw badFormat(
        `column name mismatch in header line field ${i + 1}: got ${got}, expected "${name}"`,
      );
    }
  }

  /** Comes after the lines before the invalid one, whose own errors go first. */
  #rejectEncoding(): void {
    const { encoding } = this.#options;
    this.#reader.line++;
    try {
      if (encoding) encoding.decode(this.#undecoded);
      else decodeUtf8(this.#undecoded);
    } catch (error) {
      if (error instanceof SqlError && !encoding && !this.#undecoded.includes(0)) {
        error.fields.hint =
          "Name the file's encoding, as in ENCODING 'WIN1252', or save it as UTF-8.";
      }
      throw error;
    }
  }

  /** A byte-order mark tells the encoding for certain. */
  #rejectForeignMark(bytes: Buffer): void {
    const start = bytes.toString('hex', 0, 3);
    const utf16 = /^(?:fffe|feff)/.test(start);
    if (!utf16 && !(start === 'efbbbf' && this.#options.encoding)) return;
    this.#reader.line = 1;
    throw new SqlError(
      '22021',
      `data begins with the byte-order mark of ${utf16 ? 'UTF-16' : 'UTF-8'}`,
      {
        hint: utf16 ? 'Save the file as UTF-8.' : 'Leave out the ENCODING option.',
      },
    );
  }
}

export function fitColumn({ type, modifier }: ColumnDescriptor, value: Value): Value {
  return modifier === noModifier ? value : (type.modifier?.apply(value, modifier, false) ?? value);
}

function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

/** Where a trailing multibyte character starts, since the rest of it may be still to come. */
function lastCharacterStart(bytes: Buffer): number {
  for (let at = bytes.length - 1; at >= bytes.length - 3 && bytes[at] >= 0x80; at--) {
    if (bytes[at] >= 0xc0) return at;
  }
  return bytes.length;
}

/** The length of the whole lines before the first that is not valid text. */
function validLinesLength(bytes: Buffer, isValid: (line: Buffer) => boolean): number {
  for (let start = 0; ;) {
    const end = bytes.indexOf('\n', start) + 1;
    if (end === 0 || !isValid(bytes.subarray(start, end))) return start;
    start = end;
  }
}
